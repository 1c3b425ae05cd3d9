/* The guest's TCP connections and UDP flows. */
#pragma once

#include "common/loop/stream.h"
#include "common/net/endpoint.h"

/* Owns the stream, and closes it if the rules refuse or nothing answers. */
void connection_open(struct stream *stream, const struct endpoint *endpoint);
/* Cuts those that the rules no longer permit, however far they have come. */
void connection_review_all(void);
void connection_close_all(void);
bool connection_any(void);
