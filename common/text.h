/* Strings. The caller frees each `char *` result. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/memory.h"

char *text_copy(const char *text) __attribute__((returns_nonnull));
/* NULL for NULL. */
char *text_copy_optional(const char *text);
char *text_slice(const char *text, size_t length) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *text_vformat(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
/* Copies into a fixed field, cutting what does not fit. */
void text_store(char *field, size_t size, const char *text);

/* NULL equals nothing. */
bool text_equal(const char *a, const char *b);
/* The same, but NULL equals NULL. */
bool text_equal_optional(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Whether the text is not empty and holds only ASCII letters, digits and `extra`. */
bool text_is_plain(const char *text, const char *extra);
/* Digits only, and at most `maximum`. */
bool text_to_number(const char *text, uint64_t maximum, uint64_t *number);
/* The length of the UTF-8 byte order mark with which the text begins, or 0. */
size_t text_bom_length(const char *text);
/* Cuts trailing white space in place. */
char *text_trim(char *text);

/* Edits needed to turn one word into the other, ignoring case. For spelling suggestions. */
size_t text_distance(const char *a, const char *b);
/* The better suggestion for a mistyped word: `candidate`, or the best one `so_far`. */
const char *text_nearer(const char *typed, const char *candidate, const char *so_far);
