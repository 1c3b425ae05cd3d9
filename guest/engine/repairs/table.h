/* Where podman's Docker API differs from Docker's, and what the agent does about it. */
#pragma once

#include "guest/engine/transaction.h"

struct repair {
    /* A shell pattern, with @(a|b), for the method and the path without its version. */
    const char *route;
    const char *reason; /* what podman 5.8 does without it */
    const char *test;   /* the unit test of the repair; with podman mended, drop both */
    /* Each may be NULL. If the first answers, no other repair runs. */
    repair_function *before;
    repair_function *after; /* it gets the whole reply, so not for one that is a stream */
    /*
     * For a request that upgrades its connection. It sees the first bytes of the reply, on the
     * loop's thread. If it gives a text, the client gets that in their place, and nothing more.
     */
    upgrade_function *upgrade;
    /* It needs no body, so it also works for a request that is too long to hold. Must not block. */
    target_function *target;
};

/* In the order in which they run. The last has no route. */
extern const struct repair repairs[];
