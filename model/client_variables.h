/* The variables that point docker, podman and testcontainers at a project's engine. Pure. */
#pragma once

#include "common/json.h"

/*
 * Empty files among a project's records. yardd keeps them, so that the shell's hook can do without
 * yardd and without the config. Where one is absent, the hook makes the choice that is always safe.
 */
#define MARK_BUILDER "has-builder"     /* the VM had a BuildKit endpoint when it last ran */
#define MARK_HOST_LOGINS "host-logins" /* the trusted config has `registryLogins: host` */

/* What clients are pointed at after a failure, so that none goes on to another engine. */
#define DEAD_SOCKET "unix:///dev/null/yard-failed/podman.sock"

enum client_variable_kind {
    VARIABLE_SOCKET,
    VARIABLE_CLASSIC_BUILD, /* set only for a VM that has no BuildKit endpoint */
    VARIABLE_CONSTANT,
    VARIABLE_LOGINS_FOLDER,
    VARIABLE_LOGINS_FILE,
    VARIABLE_RIVAL, /* it would lead clients elsewhere, so it is unset */
};

struct client_variable {
    const char *name;
    enum client_variable_kind kind;
    const char *value; /* for the kinds that have only one */
};

/* Ends with a NULL name. */
extern const struct client_variable client_variables[];

struct client_setup {
    const char *socket;
    const char *logins; /* the project's own folder; NULL if clients use the user's */
    bool has_builder;
};

/* {NAME: VALUE} for those that are set. */
json_t *client_variables_for(const struct client_setup *setup);
