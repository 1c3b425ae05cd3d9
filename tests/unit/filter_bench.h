/* A chain of egress filters between two streams that exist only in memory. */
#pragma once

#include "egress/filters/chain.h"

/* What the chain writes to one of these stays in its `unsent`. */
struct filter_bench {
    struct egress_rules rules;
    struct filter_target target;
    struct filter_chain *chain; /* NULL once it has closed */
    bool admitted;
    struct stream guest, server;
};

/* A connection to a.test, under an allow list of `permitted` alone. `plain_proxy` may be NULL. */
void filter_bench_open(struct filter_bench *bench, const struct filter_kind *const *kinds,
                       const char *permitted, uint16_t port, const char *plain_proxy);
/* The peer at `from` sends bytes. Nothing happens once the chain has closed. */
void filter_bench_send(struct stream *from, const char *data, size_t length);
/* Lets the chain do what it has put off. */
void filter_bench_turn(void);
void filter_bench_free(struct filter_bench *bench);
