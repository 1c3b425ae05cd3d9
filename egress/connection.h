/* The guest's TCP connections and UDP flows. */
#pragma once

#include "common/loop/stream.h"
#include "common/net/endpoint.h"

/* How the guest learns whether there is a connection. */
enum connection_report {
    CONNECTION_BY_RESET,   /* the stream is reset if there is none */
    CONNECTION_BY_OUTCOME, /* the stream's first byte is an enum connect_outcome */
};

/* Owns the stream. */
void connection_open(struct stream *stream, const struct endpoint *endpoint,
                     enum connection_report report);
/* Cuts those that the rules no longer permit, however far they have come. */
void connection_review_all(void);
void connection_close_all(void);
bool connection_any(void);
