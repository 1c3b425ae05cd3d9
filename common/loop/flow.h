/*
 * One UDP conversation on a stream: each datagram follows its 16-bit length.
 * As on any network, datagrams are dropped when the way is full. A quiet flow ends by itself.
 */
#pragma once

#include "common/loop/stream.h"

enum {
    FLOW_DATAGRAM_LIMIT = 65535,
    FLOW_DATAGRAMS_A_TURN = 128, /* of the loop; the rest wait */
};

struct flow;

struct flow_handler {
    /* Gives false to end the flow. */
    bool (*datagram)(void *context, const char *data, size_t length);
    /* The flow is gone. Not called after flow_free. */
    void (*closed)(void *context);
};

/* Owns the stream. */
struct flow *flow_new(struct stream *stream, const struct flow_handler *handler, void *context);
/* Joins a stream to a connected UDP socket, and owns both. `handler` may veto, and may be NULL. */
struct flow *flow_to_socket(struct stream *stream, int fd, const struct flow_handler *handler,
                            void *context);
void flow_send(struct flow *flow, const void *data, size_t length);
void flow_free(struct flow *flow);
