/*
 * The orders that yard-egress has yet to confirm, oldest first, and who waits for each. Those who
 * wait are called from the loop, so that they may do anything. Loop thread only.
 */
#pragma once

#include "common/loop/loop.h"

struct egress_confirmations;

/* `overdue` is called when the oldest order has waited too long. */
struct egress_confirmations *egress_confirmations_new(loop_function *overdue, void *context);
/* First calls all who still wait. */
void egress_confirmations_free(struct egress_confirmations *confirmations);

/*
 * Notes an order that was sent to the process whose borrowed handle is `worker`. Once it has been
 * carried out, the rules of `generation` are in force. `done` may be NULL.
 */
void egress_confirmations_expect(struct egress_confirmations *confirmations, int worker,
                                 uint64_t generation, loop_function *done, void *context);
/* The oldest order is confirmed. Gives false if there was none. */
bool egress_confirmations_take(struct egress_confirmations *confirmations, uint64_t *generation);
/* The process is gone, so nothing is left to wait for. */
void egress_confirmations_release(struct egress_confirmations *confirmations);
