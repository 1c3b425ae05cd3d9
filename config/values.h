/* The types of value that a config key can have, and how each is checked. Pure. */
#pragma once

#include "common/json.h"

enum value_kind {
    VALUE_SCALAR,
    VALUE_LIST,       /* of `item` */
    VALUE_DICTIONARY, /* from names of the type `name` to `item` */
    VALUE_RECORD,     /* a map with `fields` */
    VALUE_SECTION,    /* a map whose keys have rows of their own in config/keys.c */
};

struct value_field {
    const char *name, *description;
    const struct value_type *type;
    const char *fallback; /* the default, as a file would spell it; may be NULL */
    bool required;
    bool user_only; /* not in a project's file */
};

struct value_type {
    enum value_kind kind;

    /* A scalar is checked by `convert`; or else it is from 1 to `maximum`, or one of `choices`. */
    json_t *(*convert)(const char *text, struct error *error);
    uint64_t maximum;
    const char *const *choices; /* indexed by the enum that holds it in a plan */
    const char *pattern; /* for editors: all that `convert` accepts matches it, in any case */
    bool is_location;    /* if it is a relative path, it starts at the file's folder */

    const struct value_type *name, *item;
    const struct value_field *fields; /* the last has no name */
    bool exclusive;                   /* a section that takes only one of its keys */
};

#define VALUE_DURATION_PATTERN "([0-9.]+ *(s|m|h|d|(sec|second|min|minute|hr|hour|day)s?) *)+"

/* For a `convert` to return. */
#define REFUSE(error, ...) (error_record(error, ERROR_CONFIG, __VA_ARGS__), NULL)

#define VALUE_LIST_OF(type) (&(const struct value_type){.kind = VALUE_LIST, .item = (type)})
#define VALUE_ONE_OF(names) (&(const struct value_type){.choices = (names)})

extern const struct value_type value_section, value_exclusive_section;
extern const struct value_type value_text, value_flag, value_port, value_address, value_inner_path,
    value_path_pattern, value_inner_path_or_pattern;
extern const struct value_type value_location, value_cpus, value_memory, value_disk, value_idle;
extern const struct value_type value_backend, value_accelerator, value_vm_type, value_package;
extern const struct value_type value_variable, value_container_image, value_rule, value_rule_sets;
extern const struct value_type value_port_remaps, value_image_source, value_script, value_mount;
extern const struct value_type value_fake_range, value_cache_size;

/* Checks a scalar, and gives its one form, or NULL: sizes in bytes, durations in seconds. */
json_t *value_convert(const struct value_type *type, const char *text, struct error *error);
/* Whether `value` is what `text` converts to. Either may be NULL, and then it is not. */
bool value_is(const struct value_type *type, const json_t *value, const char *text);
