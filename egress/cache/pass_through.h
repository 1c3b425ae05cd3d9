/*
 * What the cache passes on, and never keeps: pings, tokens, manifests, and blobs that it cannot
 * keep. So the registry resolves each tag, under the asking project's own login. Blocks.
 */
#pragma once

#include "common/net/endpoint.h"
#include "egress/cache/reply.h"
#include "egress/cache/request.h"

/* Gives whether the guest got a whole reply. */
bool pass_through_serve(const struct endpoint *registry, const struct cache_request *request,
                        struct cache_reply *reply);
