/* Where podman's Docker API differs from Docker's, and what the agent does about it. */
#pragma once

#include "guest/engine/transaction.h"

/* Runs on a job's thread, as root. It must not open a path that the client names. */
typedef void repair_function(struct transaction *transaction);

struct repair {
    /* A shell pattern, with @(a|b), for the method and the path without its version. */
    const char *route;
    const char *reason; /* what podman 5.8 does without it */
    const char *test;   /* the unit test of the repair; with podman mended, drop both */
    /* Each may be NULL. If the first answers, no other repair runs. */
    repair_function *before;
    repair_function *after; /* it gets the whole reply, so not for one that is a stream */
};

/* In the order in which they run. The last has no route. */
extern const struct repair repairs[];
