/* Joins a client to a session in the guest, and keeps a copy of the command's output. Blocks. */
#pragma once

#include <stdint.h>

#include <stdbool.h>

#include "common/buffer.h"
#include "common/error.h"

enum session_recorder_outcome {
    RECORDER_EXITED,
    RECORDER_TIMED_OUT,
    RECORDER_CLIENT_LEFT,
    RECORDER_FAILED,
};

struct session_recorder {
    int client, guest;
    int copy;            /* a file */
    uint64_t copy_limit; /* `cut` is set if there was more */
    bool cut;
    int64_t deadline; /* by clock_now; 0 for none */
    uint32_t status;
    struct buffer to_client;
};

/* The frame that ends the command is kept back, for the caller to send when it has cleared up. */
enum session_recorder_outcome session_recorder_run(struct session_recorder *recorder,
                                                   struct error *error);
/* Says what the clearing up is at. It does not wait for the client. */
void session_recorder_tell(struct session_recorder *recorder, const char *stage);
/* Sends the client all that is still due, then the status or, if `failure` is not NULL, that. */
void session_recorder_finish(struct session_recorder *recorder, const struct error *failure);
