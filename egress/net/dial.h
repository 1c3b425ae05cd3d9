/* Connects to the first of a host's addresses that answers, without blocking. */
#pragma once

#include "common/net/connect_outcome.h"
#include "egress/resolver/messages.h"
#include "model/policy.h"

enum {
    DIAL_TIMEOUT_MS = 30000
};

struct dial;

struct dial_result {
    enum connect_outcome outcome;
    /* With CONNECT_DONE, this is the callee's, and leads to the address at `chosen`. */
    int fd;
    size_t chosen;
    /* For the log. It is VERDICT_ALLOWED if the failure is the destination's own. */
    enum policy_verdict verdict;
};

/* The dial has been freed. */
typedef void dial_done(void *context, const struct dial_result *result);

/* Borrows `addresses` and `endpoint`. `done` is never called from within this call. */
struct dial *dial_start(const struct resolver_addresses *addresses, const struct endpoint *endpoint,
                        uint64_t timeout_ms, dial_done *done, void *context);
/* Accepts NULL. */
void dial_cancel(struct dial *dial);
