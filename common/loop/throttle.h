/*
 * Limits the rate of work that a peer can cause. The caller spends an allowance, in a unit of its
 * own choice, and time refills it. A peer that is over it is made to wait; it is never cut off.
 */
#pragma once

#include "common/loop/loop.h"

struct throttle_rate {
    uint32_t per_second;
    uint32_t burst; /* the most that can be saved up, and what there is at first */
};

struct throttle;

/* `resume` is called when a debt has been paid off. It may be NULL. */
struct throttle *throttle_new(struct throttle_rate rate, loop_function *resume, void *context);
/* For work that is done already. Gives false if that left a debt: do no more until `resume`. */
bool throttle_spend(struct throttle *throttle, size_t cost);
/* For work that can be dropped. Gives false, and spends nothing, if there is not enough. */
bool throttle_try(struct throttle *throttle, size_t cost);
/* Adds to the allowance, for work that the caller itself has asked of the peer. */
void throttle_grant(struct throttle *throttle, size_t amount);
/* Accepts NULL. */
void throttle_free(struct throttle *throttle);
