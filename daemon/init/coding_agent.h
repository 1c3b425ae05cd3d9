/* The coding agents that a first config can install. Pure. */
#pragma once

#include "common/error.h"

struct coding_agent {
    const char *name; /* its command, and its file in templates/starter/agent/ */
    const char *title;
    const char *package;  /* npm's */
    const char *host_set; /* from network-sets.yaml, without the @ */
    const char *secret;   /* the variable from which it reads its key */
    const char *api_host; /* the only host that gets the key */
    const char *command;  /* how to start it with that key */
};

/* Gives NULL for an unknown name. */
const struct coding_agent *coding_agent_find(const char *name, struct error *error);
