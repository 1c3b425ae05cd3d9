/*
 * Notices a yardd that is suspended, as by SIGSTOP, Ctrl-Z or a debugger. Its socket still takes
 * connections and requests then, and no time-out could tell it from one that is busy with a start.
 */
#pragma once

#include "common/error.h"

enum {
    SUSPENSION_LOOK_MS = 1000 /* how often a client that waits for yardd should check */
};

/*
 * Fails if the process at the other end of the connection is suspended. It blocks for a second
 * before it does, so that a short pause is no failure.
 */
int suspension_check(int fd, struct error *error);
