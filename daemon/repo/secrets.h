/* The files near the top of a project that look like secrets. Every call blocks. */
#pragma once

#include "common/text_list.h"

/* Adds their relative paths, which may be any bytes, unless `hidden` has a pattern for them. */
void secrets_find(const char *project, const struct text_list *hidden, struct text_list *paths);
/* A pattern for `share.hide` that matches the path and its like. Caller frees. */
char *secrets_pattern_for(const char *path);
