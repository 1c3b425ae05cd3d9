/* Forgiving readers for jansson values: a missing or mistyped member reads as empty. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"
#include "common/text_list.h"

/* Follows a dotted path such as "network.mode". The result is borrowed, and may be NULL. */
json_t *json_at(const json_t *object, const char *path);
const char *json_text(const json_t *object, const char *path);
/* Negative numbers read as 0. */
uint64_t json_count(const json_t *object, const char *path);
bool json_flag(const json_t *object, const char *path);
/* The string at `index`, or "". */
const char *json_text_item(const json_t *array, size_t index);
/* An array's strings, borrowed, then `spare` empty places and a NULL. Caller frees the vector. */
const char **json_to_arguments(const json_t *array, size_t spare);
bool json_has_text(const json_t *array, const char *text);
/* The member of that name, which is first made an empty object unless it is an object. Borrowed. */
json_t *json_obtain_object(json_t *parent, const char *name);
/* Holds `value`, which may be NULL, in place of what the slot held. */
void json_replace(json_t **slot, json_t *value);

/* A string from any bytes, with what a terminal would obey spelled out. */
json_t *json_printable(const char *text);
/* An array of such strings. */
json_t *json_printable_list(const struct text_list *texts);

/* A stored object carries its format's version. These block. A missing file gives NULL. */
int json_read_stored(const char *path, json_int_t version, json_t **object, struct error *error);
int json_write_stored(const char *path, json_int_t version, json_t *object, struct error *error);
/* Adds NAME for each file NAME.json in the folder, in order. */
void json_list_stored(const char *folder, struct text_list *names);
