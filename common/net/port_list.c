#include "common/net/port_list.h"

#include <stdlib.h>

void port_list_add(struct port_list *list, uint16_t port)
{
    list->items = memory_resize(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count++] = port;
}

void port_list_add_all(struct port_list *list, const struct port_list *others)
{
    for (size_t i = 0; i < others->count; i++)
        port_list_add(list, others->items[i]);
}

bool port_list_has(const struct port_list *list, uint16_t port)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == port)
            return true;
    return false;
}

bool port_list_equal(const struct port_list *a, const struct port_list *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i] != b->items[i])
            return false;
    return true;
}

void port_list_free(struct port_list *list)
{
    free(list->items);
    *list = (struct port_list){0};
}

json_t *port_list_to_json(const struct port_list *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_integer(list->items[i]));
    return array;
}

void port_list_add_json(struct port_list *list, const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_int_t port = json_integer_value(json_array_get(array, i));
        if (port > 0 && port <= UINT16_MAX)
            port_list_add(list, (uint16_t)port);
    }
}
