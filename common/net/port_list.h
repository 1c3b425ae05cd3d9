/* A list of port numbers. A zeroed struct is an empty list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/json.h"

struct port_list {
    uint16_t *items;
    size_t count;
};

void port_list_add(struct port_list *list, uint16_t port);
void port_list_add_all(struct port_list *list, const struct port_list *others);
bool port_list_has(const struct port_list *list, uint16_t port);
bool port_list_equal(const struct port_list *a, const struct port_list *b);
/* Leaves it empty. */
void port_list_free(struct port_list *list);

json_t *port_list_to_json(const struct port_list *list);
/* Adds the port numbers of an array, which may be NULL. */
void port_list_add_json(struct port_list *list, const json_t *array);
