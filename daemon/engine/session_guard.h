/*
 * Reads what the guest sends on a build's /session, where the docker client on the host is the
 * server. The client offers more than a build needs: Auth/FetchToken has it request any URL,
 * outside the network policy. So only the calls in common/protocol/build_session.h pass. Pure.
 */
#pragma once

#include <nghttp2/nghttp2.h>
#include <stdbool.h>

#include "common/buffer.h"

/* A zeroed struct is ready for the reply to the upgrade. The fields are private. */
struct session_guard {
    enum session_stage {
        SESSION_IN_UPGRADE,
        SESSION_IN_PREFACE,
        SESSION_BETWEEN_FRAMES,
        SESSION_IN_PAYLOAD, /* of a frame that begins no call */
        SESSION_REFUSED,
    } stage;
    struct buffer input;
    size_t payload_left;
    struct buffer held_frames; /* those of a call whose headers have not ended */
    struct buffer packed_headers;
    nghttp2_hd_inflater *inflater;
};

/* Adds what the client can have now to `output`. Once it has given false, nothing more passes. */
bool session_guard_feed(struct session_guard *guard, const char *data, size_t length,
                        struct buffer *output);
void session_guard_free(struct session_guard *guard);
