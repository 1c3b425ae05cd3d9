/*
 * The JSON that crun reads. An unlimited ulimit is 2^64 - 1 there, which jansson refuses. So while
 * a document is held, each such number is an object that holds its digits.
 */
#pragma once

#include <jansson.h>

/* Each gives NULL if it cannot. */
json_t *runtime_spec_parse(const char *text);
/* Blocks. */
json_t *runtime_spec_read(const char *path);
/* Caller frees. */
char *runtime_spec_format(const json_t *document);
