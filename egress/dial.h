/* Finds and connects to a host as any program on this machine would. Both calls block. */
#pragma once

#include "common/net/endpoint.h"

enum {
    DIAL_TARGET_LIMIT = 16
};

struct dial_targets {
    struct dial_target {
        struct address address;
        bool host_owned;
    } items[DIAL_TARGET_LIMIT];
    size_t count;
};

/* Gives 0, or getaddrinfo's error. */
int dial_resolve(const char *host, struct dial_targets *targets);
/* Gives a socket to the first address that answers, and its index in `chosen`; or -1. */
int dial_first(const struct dial_targets *targets, const struct endpoint *endpoint, size_t *chosen);
