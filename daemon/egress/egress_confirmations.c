#include "daemon/egress/egress_confirmations.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/memory.h"
#include "common/os/patience.h"

enum {
    CONFIRM_MS = 3000,
    CHECK_MS = 250
};

struct confirmation {
    uint64_t generation;
    loop_function *done;
    void *context;
    STAILQ_ENTRY(confirmation) next;
};

struct egress_confirmations {
    STAILQ_HEAD(, confirmation) open, settled;
    struct patience patience;
    struct timer *check, *announce;
    loop_function *overdue;
    void *context;
};

static void on_check(void *context)
{
    struct egress_confirmations *confirmations = context;
    if (patience_is_over(&confirmations->patience))
        confirmations->overdue(confirmations->context);
    else
        timer_set(confirmations->check, CHECK_MS);
}

static void begin_waiting(struct egress_confirmations *confirmations, int worker)
{
    confirmations->patience = patience_begin(worker, CONFIRM_MS);
    timer_set(confirmations->check, CHECK_MS);
}

/* One at a time, and as its last act, since the callee may free everything. */
static void announce_one(void *context)
{
    struct egress_confirmations *confirmations = context;
    AUTO_FREE struct confirmation *first = STAILQ_FIRST(&confirmations->settled);
    if (!first)
        return;
    STAILQ_REMOVE_HEAD(&confirmations->settled, next);
    if (!STAILQ_EMPTY(&confirmations->settled))
        timer_set(confirmations->announce, 0);
    if (first->done)
        first->done(first->context);
}

struct egress_confirmations *egress_confirmations_new(loop_function *overdue, void *context)
{
    struct egress_confirmations *confirmations = memory_new(sizeof(*confirmations));
    STAILQ_INIT(&confirmations->open);
    STAILQ_INIT(&confirmations->settled);
    confirmations->check = timer_new(on_check, confirmations);
    confirmations->announce = timer_new(announce_one, confirmations);
    confirmations->overdue = overdue;
    confirmations->context = context;
    return confirmations;
}

void egress_confirmations_free(struct egress_confirmations *confirmations)
{
    egress_confirmations_release(confirmations);
    while (!STAILQ_EMPTY(&confirmations->settled))
        announce_one(confirmations);
    timer_free(confirmations->check);
    timer_free(confirmations->announce);
    free(confirmations);
}

void egress_confirmations_expect(struct egress_confirmations *confirmations, int worker,
                                 uint64_t generation, loop_function *done, void *context)
{
    if (STAILQ_EMPTY(&confirmations->open))
        begin_waiting(confirmations, worker);
    struct confirmation *confirmation = memory_new(sizeof(*confirmation));
    *confirmation =
        (struct confirmation){.generation = generation, .done = done, .context = context};
    STAILQ_INSERT_TAIL(&confirmations->open, confirmation, next);
}

bool egress_confirmations_take(struct egress_confirmations *confirmations, uint64_t *generation)
{
    struct confirmation *first = STAILQ_FIRST(&confirmations->open);
    if (!first)
        return false;
    *generation = first->generation;
    STAILQ_REMOVE_HEAD(&confirmations->open, next);
    STAILQ_INSERT_TAIL(&confirmations->settled, first, next);
    timer_set(confirmations->announce, 0);
    if (STAILQ_EMPTY(&confirmations->open))
        timer_cancel(confirmations->check);
    else
        begin_waiting(confirmations, confirmations->patience.worker);
    return true;
}

void egress_confirmations_release(struct egress_confirmations *confirmations)
{
    STAILQ_CONCAT(&confirmations->settled, &confirmations->open);
    timer_cancel(confirmations->check);
    timer_set(confirmations->announce, 0);
}
