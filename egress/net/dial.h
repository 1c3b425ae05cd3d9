/* Connects to the first of a host's addresses that answers, without blocking. */
#pragma once

#include "egress/resolver/messages.h"

enum {
    DIAL_TIMEOUT_MS = 30000
};

struct dial;

/* `fd` is the callee's, and leads to the address at `chosen`; or it is -1. The dial is freed. */
typedef void dial_done(void *context, int fd, size_t chosen);

/* Borrows `addresses` and `endpoint`. `done` is never called from within this call. */
struct dial *dial_start(const struct resolver_addresses *addresses, const struct endpoint *endpoint,
                        dial_done *done, void *context);
/* Accepts NULL. */
void dial_cancel(struct dial *dial);
