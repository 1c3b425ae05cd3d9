#pragma once

#include "common/json.h"

/* The lines of two texts, each starting with "- ", "+ " or two spaces. NULL is an empty text. */
json_t *diff_lines(const char *before, const char *after);
