/* Variables as a list of NAME=VALUE texts, whose `items` can be a program's environment. Pure. */
#pragma once

#include "common/text_list.h"

/* The value, which is borrowed, or NULL. */
const char *environment_get(const struct text_list *environment, const char *name);
/* A NULL value takes the variable away. */
void environment_set(struct text_list *environment, const char *name, const char *value);
/* Adds the entries of a vector that ends with NULL. The vector may itself be NULL. */
void environment_add_vector(struct text_list *environment, char *const *vector);

/* {NAME: VALUE}, and back. */
json_t *environment_to_json(const struct text_list *environment);
void environment_add_json(struct text_list *environment, const json_t *object);
