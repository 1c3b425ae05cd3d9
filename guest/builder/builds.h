/*
 * A client spreads one build over several calls at once, which name it by the same text:
 * Control.Solve lasts as long as the build and says what to do with the result, Control.Status
 * carries its progress, and the gateway's Solve and Return do the work and end it.
 */
#pragma once

#include "guest/builder/solve/outputs.h"

#define AUTO_BUILD __attribute__((cleanup(builds_release_at)))

struct build {
    struct build *next;
    char *name;
    unsigned holders;

    /* Events, in the order in which they happen, but that `watched` may come first. */
    int started, watched, returned, finished;
    struct progress progress;

    /* Held by the call that works with what follows. */
    pthread_mutex_t lock;
    bool claimed; /* by a Control.Solve */
    char *session;
    struct outputs outputs;
    struct workspace workspace;
    char *image;   /* once it has been built */
    char *failure; /* once it is certain */
};

/* Makes it if this call is the first to name it. */
struct build *builds_obtain(const char *name);
void builds_release_at(struct build **place);
