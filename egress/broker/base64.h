/* Base64, as Basic authentication has it. The caller frees the results. */
#pragma once

char *base64_of_text(const char *text);
/* NULL unless it is base64, and of text without a NUL. */
char *base64_to_text(const char *encoded);
