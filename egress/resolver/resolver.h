/*
 * Look-ups that do not block. They go to a resolver process, which yardd starts on demand and which
 * ends after a quiet minute. A burst waits its turn, and equal questions share one answer.
 */
#pragma once

#include "common/os/system.h"
#include "egress/resolver/messages.h"

struct resolver_query;

struct resolver_answer {
    enum system_dns_code code;
    struct resolver_addresses addresses;
    const char *records; /* a whole DNS message, if `records_length` is not 0 */
    size_t records_length;
};

/* The query has been freed. */
typedef void resolver_done(void *context, const struct resolver_answer *answer);

/*
 * `host` is clean. It may be an address, to learn whether that is one of the host's own.
 * `done` is never called from within this call.
 */
struct resolver_query *resolver_ask(uint16_t type, const char *host, resolver_done *done,
                                    void *context);
/* A question that has not left this process never will. Accepts NULL. */
void resolver_cancel(struct resolver_query *query);
