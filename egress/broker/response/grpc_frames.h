/*
 * Redacts a stream of gRPC messages, each of which follows a byte of flags and its length. Nothing
 * is held back past a message's end, since the client may have to answer before the next one comes.
 */
#pragma once

#include "egress/broker/response/redactor.h"

enum {
    GRPC_COMPRESSED_LIMIT = 16 * 1024 * 1024 /* for one message, packed or unpacked */
};

/* A zeroed struct is ready, for messages that are not compressed. */
struct grpc_frames {
    char *coding; /* of those that are; they go on unpacked */
    size_t left;  /* of the message that is passing */
};

/* Takes what it can from `input`, and unpacks one message at most. Gives false for bad bytes. */
bool grpc_frames_step(struct grpc_frames *frames, struct redactor *redactor, struct buffer *input,
                      struct buffer *output);
