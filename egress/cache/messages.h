/*
 * What the filtering process and the cache's process say to each other, on a socket pair. Both are
 * the same program, so the structs travel as they are.
 *
 * Only the cache's process can make socket pairs. So each of its messages brings one end of a new
 * pair, which the filtering process joins to a stream of the guest's or to a connection.
 */
#pragma once

#include "common/net/endpoint.h"

enum {
    CACHE_CLIENT_LIMIT = 256 /* requests of one VM at a time */
};

enum cache_message_type {
    CACHE_SERVE,   /* to the cache: the guest has a request for this registry */
    CACHE_SERVING, /* from it: the socket for the oldest such request */
    CACHE_CONNECT, /* from it: a socket to be connected, whose first byte is the outcome */
};

struct cache_message {
    uint32_t type; /* an enum cache_message_type */
    uint16_t port;
    char host[HOST_NAME_SIZE];
};

struct cache_message cache_message_about(enum cache_message_type type,
                                         const struct endpoint *endpoint);
/* The other process may have been taken over. Gives false if it names no clean host. */
bool cache_message_endpoint(struct cache_message *message, struct endpoint *endpoint);
