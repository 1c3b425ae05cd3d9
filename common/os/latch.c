#include "common/os/latch.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/os/system.h"

enum {
    /* Without a descriptor to wait on, the count is looked at this often. */
    LOOK_MS = 20
};

struct latch {
    pthread_mutex_t lock;
    unsigned pending;
    bool released, failed;
    int ended; /* raised when `pending` falls to 0, if someone waits by then */
    struct error failure;
};

struct latch *latch_new(void)
{
    struct latch *latch = memory_new(sizeof(*latch));
    pthread_mutex_init(&latch->lock, NULL);
    latch->ended = -1;
    return latch;
}

static void unlock_or_free(struct latch *latch)
{
    const bool unused = latch->released && !latch->pending;
    pthread_mutex_unlock(&latch->lock);
    if (!unused)
        return;
    pthread_mutex_destroy(&latch->lock);
    memory_close_at(&latch->ended);
    free(latch);
}

void latch_release_at(struct latch **latch)
{
    if (!*latch)
        return;
    pthread_mutex_lock(&(*latch)->lock);
    (*latch)->released = true;
    unlock_or_free(*latch);
    *latch = NULL;
}

struct latch *latch_add(struct latch *latch)
{
    if (!latch)
        return NULL;
    pthread_mutex_lock(&latch->lock);
    latch->pending++;
    pthread_mutex_unlock(&latch->lock);
    return latch;
}

void latch_done(struct latch *latch, const struct error *failure)
{
    if (!latch)
        return;
    pthread_mutex_lock(&latch->lock);
    if (failure && !latch->failed) {
        latch->failed = true;
        latch->failure = *failure;
    }
    latch->pending--;
    if (!latch->pending && latch->ended >= 0)
        system_event_raise(latch->ended);
    unlock_or_free(latch);
}

static bool is_pending(struct latch *latch)
{
    pthread_mutex_lock(&latch->lock);
    const bool pending = latch->pending > 0;
    if (pending && latch->ended < 0)
        latch->ended = system_event_new();
    pthread_mutex_unlock(&latch->lock);
    return pending;
}

int latch_wait(struct latch *latch, const struct task *task, struct error *error)
{
    while (is_pending(latch)) {
        const int limit_ms = latch->ended < 0 ? LOOK_MS : TASK_FOREVER;
        if (task_wait(task, latch->ended, POLLIN, limit_ms, error) < 0)
            return -1;
    }
    if (!latch->failed)
        return 0;
    *error = latch->failure;
    return -1;
}
