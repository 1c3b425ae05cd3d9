/* What the files of daemon/egress share. */
#pragma once

#include <sys/queue.h>

#include "egress/egress.h"

enum {
    EGRESS_CONNECTION_LIMIT = 512,
    EGRESS_LOOKUP_LIMIT = 64,
};

struct egress {
    struct policy policy;
    json_t *plan, *grants, *settings;
    struct netlog *log;
    uint16_t control_port;
    int64_t control_until;
    struct timer *expiry;
    void (*expired)(void *context);
    void *context;
    LIST_HEAD(, connection) connections;
    size_t connection_count, lookup_count;
    unsigned holders; /* its owner, and each connection and look-up */
};

void egress_release(struct egress *egress);
bool egress_has_host_port(const struct egress *egress, uint16_t port);

/* Each owns the stream. */
void connection_open(struct egress *egress, struct stream *stream, const struct endpoint *endpoint);
void connection_open_agent(struct egress *egress, struct stream *stream);
void lookup_serve(struct egress *egress, struct stream *stream, const char *question);
/* Cuts those that the policy no longer permits. */
void connection_review_all(struct egress *egress);
