#include "common/loop/throttle.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

/* The balance counts thousandths of a unit, so that each millisecond adds a whole number. */
enum {
    SCALE = 1000
};

struct throttle {
    struct throttle_rate rate;
    int64_t balance;
    uint64_t refilled;   /* by the loop's clock */
    struct timer *timer; /* NULL if nobody waits for the end of a debt */
};

static void add(struct throttle *throttle, int64_t amount)
{
    throttle->balance = MIN(throttle->balance + amount, (int64_t)throttle->rate.burst * SCALE);
}

static void refill(struct throttle *throttle)
{
    const uint64_t now = uv_now(loop_get());
    add(throttle, (int64_t)((now - throttle->refilled) * throttle->rate.per_second));
    throttle->refilled = now;
}

struct throttle *throttle_new(struct throttle_rate rate, loop_function *resume, void *context)
{
    struct throttle *throttle = memory_new(sizeof(*throttle));
    *throttle = (struct throttle){
        .rate = rate,
        .balance = (int64_t)rate.burst * SCALE,
        .refilled = uv_now(loop_get()),
        .timer = resume ? timer_new(resume, context) : NULL,
    };
    return throttle;
}

bool throttle_spend(struct throttle *throttle, size_t cost)
{
    refill(throttle);
    throttle->balance -= (int64_t)cost * SCALE;
    if (throttle->balance >= 0)
        return true;
    if (throttle->timer)
        timer_set(throttle->timer, (uint64_t)-throttle->balance / throttle->rate.per_second + 1);
    return false;
}

bool throttle_try(struct throttle *throttle, size_t cost)
{
    refill(throttle);
    if (throttle->balance < (int64_t)cost * SCALE)
        return false;
    throttle->balance -= (int64_t)cost * SCALE;
    return true;
}

void throttle_grant(struct throttle *throttle, size_t amount)
{
    add(throttle, (int64_t)amount * SCALE);
}

void throttle_free(struct throttle *throttle)
{
    if (!throttle)
        return;
    timer_free(throttle->timer);
    free(throttle);
}
