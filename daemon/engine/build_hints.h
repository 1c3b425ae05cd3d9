/*
 * Tells yard-builder what the VM was refused, so that a failed build's error can have the hints.
 * That error travels inside HTTP/2, where the relay cannot add to it. So yardd keeps a stream to
 * the builder beside each of a client's; ENGINE_REFUSALS_PATH has its protocol. Loop thread only.
 */
#pragma once

#include "common/loop/loop.h"
#include "daemon/channel/agent_connection.h"
#include "daemon/job/vm_connections.h"

/* Set the first three, and leave the rest zeroed. All must live until `ended` is called. */
struct build_hints {
    const struct vm_connections *connections;
    loop_function *ended;
    void *context;

    struct stream *stream; /* until the question is whole */
    struct stream *asker;  /* the same stream, from then on */
    struct buffer question;
    int64_t since; /* by clock_wall */
};

/* Gives false, and will not call `ended`, if the agent cannot be reached. */
bool build_hints_start(struct build_hints *hints, struct agent_connection *agent);
/* Accepts one that is zeroed or has ended. */
void build_hints_stop(struct build_hints *hints);
