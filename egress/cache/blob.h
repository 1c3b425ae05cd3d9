/* Answers a guest's request for a blob whose digest is a SHA-256. Blocks. */
#pragma once

#include "common/net/endpoint.h"
#include "egress/cache/reply.h"
#include "egress/cache/request.h"
#include "store/blobs/blob_store.h"

/* Gives whether the guest got a whole reply. */
bool blob_serve(const struct blob_store *store, const struct endpoint *registry,
                const struct cache_request *request, struct cache_reply *reply);
