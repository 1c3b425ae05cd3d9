/* One row for each operation: what it takes, who may ask for it, and what carries it out. */
#pragma once

#include "daemon/control/operations.h"
#include "daemon/control/request/scope.h"

enum field_type {
    FIELD_STRING,
    FIELD_BOOLEAN,
    FIELD_INTEGER, /* 0 or more */
    FIELD_PORT,
    FIELD_STRINGS,
    FIELD_SETTINGS, /* an object of strings */
};

enum {
    OPERATION_FIELD_LIMIT = 8,
    OPERATION_LIST_LIMIT = 2,
};

struct operation_field {
    const char *name;
    enum field_type type;
};

/* What a request can reach. */
enum operation_reach {
    REACH_PROJECT,  /* the one that `folder` or `id` names; with `all`, every one */
    REACH_PROJECTS, /* it lists `projects`, and a client sees those in its scope */
    REACH_WAITING,  /* the waiting connections of the projects in its scope, which it checks itself
                     */
    REACH_HOST,     /* what all projects share */
    REACH_NOTHING,  /* it tells only of yardd itself */
};

/* A request needs `permission` instead if `field` is true, or is a string other than `except`. */
struct operation_variant {
    const char *field, *except;
    enum permission permission;
};

struct operation_row {
    const char *name;
    operation *function;
    enum permission permission;
    struct operation_field fields[OPERATION_FIELD_LIMIT]; /* a NULL name ends them */
    struct operation_variant variant;
    enum operation_reach reach;
    const char *lists[OPERATION_LIST_LIMIT]; /* the first of these that a result has is paged */
    bool hangup_cancels;
    bool runs_no_command; /* though it needs exec; so `workspaces_only` does not limit it */
};

/* Ends with a NULL name. */
extern const struct operation_row operation_table[];

/* NULL if there is no such operation. */
const struct operation_row *operation_table_find(const char *name);
