/* Every key of yard.yaml and config.yaml, with what it may hold. */
#pragma once

#include "common/json.h"

enum schema_kind {
    SCHEMA_VALUE,
    SCHEMA_MAP,        /* `inner` lists the keys, ending with a NULL one */
    SCHEMA_LIST,       /* `inner` describes an item */
    SCHEMA_DICTIONARY, /* `convert` checks each key, and `inner` describes its value */
};

enum schema_flag {
    SCHEMA_REQUIRED = 1 << 0,
    SCHEMA_USER_ONLY = 1 << 1, /* not in a project's file */
    SCHEMA_EXCLUSIVE = 1 << 2, /* a map that takes one of its keys only */
};

/* Turns a scalar into its one form, or gives NULL. */
typedef json_t *schema_converter(const char *text, struct error *error);

struct schema {
    const char *key;
    enum schema_kind kind;
    schema_converter *convert;
    const char *const *choices; /* in place of `convert` */
    const struct schema *inner;
    unsigned flags;
};

extern const struct schema schema_root;

/* These also check values that come from elsewhere than a file. */
schema_converter schema_cpus, schema_memory, schema_backend, schema_rule;
