/*
 * A secret's value as text, and the placeholder that looks like it. Pure, but for its randomness.
 */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"
#include "common/error.h"

enum {
    /* A shorter value would turn up in answers by chance, and be replaced there. */
    SECRET_VALUE_LEAST = 8,
    SECRET_VALUE_LIMIT = 8192,
    SECRET_SOURCE_LIMIT = 4 * SECRET_VALUE_LIMIT, /* of the bytes that hold it */
};

/* The value within what a source gave, or NULL. No error quotes any of it. Caller frees. */
char *secret_value_clean(const struct buffer *bytes, struct error *error);
/* It has the value's length and alphabet, and its prefix if that is a public one. Caller frees. */
char *secret_value_make_placeholder(const char *value);
/* Whether the placeholder could have been made for this value too. */
bool secret_value_is_shaped_like(const char *value, const char *placeholder);
