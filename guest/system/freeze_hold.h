/*
 * A freeze that lasts no longer than the stream that asked for it. So a yardd that dies, gives up
 * or loses the channel cannot leave the guest's writers waiting, in whatever order that happens.
 * common/protocol/channel.h has the protocol, under CHANNEL_FREEZE.
 */
#pragma once

#include <stdint.h>

#include "common/error.h"
#include "common/loop/stream.h"

struct freezer {
    /* Both block, and run off the loop. `thaw` follows each `freeze` that has succeeded. */
    int (*freeze)(void *context, struct error *error);
    int (*thaw)(void *context, struct error *error);
    void *context;
    uint64_t limit_ms; /* for a yardd that neither goes on nor hangs up */
};

/* For the loop's thread. Takes over the stream, and copies the freezer. */
void freeze_hold_serve(struct stream *stream, const struct freezer *freezer);
