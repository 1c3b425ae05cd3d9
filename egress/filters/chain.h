/* The filters of one connection, and the relay of its bytes through them. */
#pragma once

#include "common/loop/stream.h"
#include "egress/filters/filter.h"

struct filter_chain;

/* Neither is called from within a call on the chain. Each may free it. */
struct filter_chain_handler {
    /* Every filter has let the target pass, so it may be dialled. */
    void (*admitted)(void *context);
    /* A filter has refused, or both sides are done. The callee frees the chain. */
    void (*closed)(void *context);
};

/* Takes those of `kinds`, which ends with NULL, that apply. Borrows `target`. */
struct filter_chain *filter_chain_new(const struct filter_kind *const *kinds,
                                      const struct filter_target *target,
                                      const struct filter_chain_handler *handler, void *context);
/* Owns both streams. Each direction closes on its own. */
void filter_chain_relay(struct filter_chain *chain, struct stream *guest, struct stream *server);
/*
 * For how many milliseconds nothing has passed, if the guest can send no more: it has finished, or
 * the server does not read. Otherwise 0.
 */
uint64_t filter_chain_stuck_for(const struct filter_chain *chain);
bool filter_chain_permits_datagram(struct filter_chain *chain, const char *data, size_t length);
/* Resets a side that is not done. Accepts NULL. */
void filter_chain_free(struct filter_chain *chain);
