/* A list of strings that owns them. A zeroed struct is an empty list. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/error.h"

#define AUTO_TEXT_LIST __attribute__((cleanup(text_list_free)))

struct text_list {
    char **items; /* NULL until something is added; then a NULL follows the last, as in argv */
    size_t count;
};

/* Each copies the text. */
void text_list_add(struct text_list *list, const char *text);
void text_list_add_once(struct text_list *list, const char *text);
void text_list_add_format(struct text_list *list, const char *format, ...) PRINTF_LIKE(2, 3);
void text_list_add_all(struct text_list *list, const struct text_list *others);

bool text_list_has(const struct text_list *list, const char *text);
bool text_list_equal(const struct text_list *a, const struct text_list *b);
/* By their bytes. */
void text_list_sort(struct text_list *list);
/* Leaves it empty. */
void text_list_free(struct text_list *list);

json_t *text_list_to_json(const struct text_list *list);
/* Adds the strings of an array, which may be NULL. */
void text_list_add_json(struct text_list *list, const json_t *array);
