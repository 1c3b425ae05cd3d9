/* Runs yard-keeper again, in a new scope of the user's service manager; for root, the system's. */
#pragma once

#include <sys/types.h>

struct scope {
    const char *description;
    const char *const *keeper_arguments; /* at most three */
    const char *stops_before;            /* a unit; may be NULL */
};

/* Gives the child's pid, or -1. */
pid_t scope_start(const struct scope *scope);
/* The same, and waits. Gives its status. */
int scope_run(const struct scope *scope);
