#include "common/text_list.h"

#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/text.h"

static void append(struct text_list *list, char *text)
{
    list->items = memory_resize(list->items, list->count + 2, sizeof(*list->items));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void text_list_add(struct text_list *list, const char *text)
{
    append(list, text_copy(text));
}

void text_list_add_once(struct text_list *list, const char *text)
{
    if (!text_list_has(list, text))
        text_list_add(list, text);
}

void text_list_add_format(struct text_list *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(list, text_vformat(format, arguments));
    va_end(arguments);
}

void text_list_add_all(struct text_list *list, const struct text_list *others)
{
    for (size_t i = 0; i < others->count; i++)
        text_list_add(list, others->items[i]);
}

bool text_list_has(const struct text_list *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

bool text_list_equal(const struct text_list *a, const struct text_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!text_equal(a->items[i], b->items[i]))
            return false;
    return true;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void text_list_sort(struct text_list *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), compare_texts);
}

void text_list_free(struct text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct text_list){0};
}

json_t *text_list_to_json(const struct text_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        json_t *text = json_string(list->items[i]);
        if (!text) {
            AUTO_FREE char *safe = escape_terminal(list->items[i], ESCAPE_KEEP_LINES);
            text = json_string(safe);
        }
        json_array_append_new(array, text);
    }
    return array;
}

void text_list_add_json(struct text_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_is_string(json_array_get(array, i)))
            text_list_add(list, json_string_value(json_array_get(array, i)));
}
