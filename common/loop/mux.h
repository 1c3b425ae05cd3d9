/* Many streams over one, each with its own flow control, so that a stalled one stalls no other. */
#pragma once

#include "common/loop/stream.h"

/* How fast bytes from the peer are read that are neither data for an open stream nor an answer. */
enum {
    MUX_OVERHEAD_A_SECOND = 512 * 1024,
    MUX_OVERHEAD_BURST = 2 * 1024 * 1024,
};

struct mux;

struct mux_handler {
    /* The peer opened a stream, which is now the callee's. NULL at the end that opens them. */
    void (*opened)(void *context, struct stream *stream, const char *target);
    /* The connection is over. The callee frees the mux. */
    void (*lost)(void *context, const char *reason);
};

/* Owns `transport`. `early` holds bytes already read from it, and may be NULL. */
struct mux *mux_new(struct stream *transport, const struct buffer *early, unsigned stream_limit,
                    const struct mux_handler *handler, void *context);
/* `target` tells the peer what is wanted. A refusal shows as a broken stream. */
struct stream *mux_open(struct mux *mux, const char *target);
/* Asks the peer for a sign of life. Gives whether any came since the last call. */
bool mux_ping(struct mux *mux);
/* Breaks every stream. Their owners still close them. Accepts NULL. */
void mux_free(struct mux *mux);
