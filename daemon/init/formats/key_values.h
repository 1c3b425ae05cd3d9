/*
 * The texts in a file of settings, each under the path of keys that leads to it, such as
 * "tool.uv.index.url". The readers are forgiving: at a mistake they keep what they have. Their
 * time and memory are bounded by the text's length, whatever it holds. Pure.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define AUTO_KEY_VALUES __attribute__((cleanup(key_values_free)))

enum {
    KEY_VALUES_DEPTH_LIMIT = 32,
    KEY_VALUES_PATH_SIZE = 256,
};

struct key_value {
    char *path, *value;
    size_t group; /* the same for the members of one table, map or element */
};

/* A zeroed struct is empty. The items of a list have the same path. */
struct key_values {
    struct key_value *items;
    size_t count;
    bool incomplete; /* the text has a mistake, or is past a limit */
};

struct key_path {
    char text[KEY_VALUES_PATH_SIZE];
};

typedef void key_values_reader(const char *text, struct key_values *values);

/* KEY=VALUE or KEY VALUE, perhaps in [sections]: .npmrc, .yarnrc, pip.conf, .env and the like. */
void key_values_read_ini(const char *text, struct key_values *values);
void key_values_read_toml(const char *text, struct key_values *values);
/* JSON too. Aliases are not expanded. */
void key_values_read_yaml(const char *text, struct key_values *values);
/* The text of elements. Entities are not expanded. */
void key_values_read_xml(const char *text, struct key_values *values);

/* Appends the first `length` bytes of `key` to a path, cutting what does not fit. */
struct key_path key_values_descend(const struct key_path *parent, const char *key, size_t length);
void key_values_add(struct key_values *values, const char *path, const char *value, size_t length,
                    size_t group);
/* The first value with that path, or NULL. Borrowed. */
const char *key_values_find(const struct key_values *values, const char *path);
/* The value of `key` in the group of the item at `index`, or "". Borrowed. */
const char *key_values_sibling(const struct key_values *values, size_t index, const char *key);
void key_values_free(struct key_values *values);
