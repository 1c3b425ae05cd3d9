/*
 * Redacts what a WebSocket server sends. A value may lie across the fragments of a message, so the
 * fragments are cut anew. No extension is in use: the broker lets the client offer none.
 */
#pragma once

#include <stdint.h>

#include "egress/broker/response/redactor.h"

/* A zeroed struct is ready. */
struct websocket_frames {
    bool in_message, in_frame, frame_is_last;
    uint64_t left;         /* of the frame that is passing */
    uint8_t opcode;        /* for the next fragment that goes out */
    struct buffer payload; /* redacted, and yet to go out */
};

/* Takes what it can from `input`. Gives false for bytes that no server may send. */
bool websocket_frames_step(struct websocket_frames *frames, struct redactor *redactor,
                           struct buffer *input, struct buffer *output);
