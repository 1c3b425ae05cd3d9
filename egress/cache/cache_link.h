/*
 * The filtering process's way to the image cache. It has yardd start the cache's process when the
 * guest first asks, and lets that end when it is idle. The cache's process connects only through
 * this one, so the project's policy, proxy and log apply to it as they do to the guest.
 */
#pragma once

#include "common/loop/stream.h"
#include "common/net/endpoint.h"

/* Owns the stream, whose first byte will be an enum connect_outcome. */
void cache_link_open(struct stream *stream, const struct endpoint *registry);
/* Cuts the requests for registries that the rules no longer permit. */
void cache_link_review_all(void);
void cache_link_close_all(void);
bool cache_link_any(void);
