/*
 * One response on its way to the guest. If the host has a secret, the body is unpacked and searched
 * for the value; otherwise it passes as it is.
 *
 *   received ── decoder ── decoded ── frames and redactor ── range ── ready
 *
 * Bytes move on only while `ready` is short, so a guest that reads slowly holds the server up.
 */
#pragma once

#include "egress/broker/head.h"
#include "egress/broker/response/decoder.h"
#include "egress/broker/response/grpc_frames.h"
#include "egress/broker/response/range.h"
#include "egress/broker/response/websocket_frames.h"

enum response_framing {
    RESPONSE_BYTES,
    RESPONSE_GRPC,
    RESPONSE_WEBSOCKET,
};

/* A zeroed struct is ready. The owner fills `received` and empties `ready`. */
struct response {
    struct redactor redactor;
    struct buffer received, ready;
    bool received_all, is_done;

    struct decoder *decoder; /* NULL if the body is not compressed */
    struct buffer decoded;
    struct range range;
    struct buffer uncut; /* redacted, while it still has the range's margins */
    enum response_framing framing;
    struct grpc_frames grpc;
    struct websocket_frames websocket;
};

/* Changes a request so that it asks only for what can be searched. */
void response_shape_request(struct response *response, struct head *request);
/* For trailers, and for interim responses. */
void response_redact_fields(const struct response *response, struct head *head);
/* Changes the final head to fit the body that the guest will get. Fails if that cannot be read. */
int response_begin(struct response *response, struct head *head, struct error *error);
/* Moves bytes on, and sets `is_done` after the last. Gives false if the body is damaged. */
bool response_advance(struct response *response);
void response_free(struct response *response);
