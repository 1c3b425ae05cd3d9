/* Paths that a guest chose, as they are printed. */
#pragma once

/* `prefix` and the path, in git's quotes if a character needs them. Caller frees. */
char *review_quote(const char *prefix, const char *path);
