#include "common/os/patience.h"

#include <sys/param.h>

#include "common/os/clock.h"
#include "common/os/system.h"

enum {
    SAMPLE_MS = 100
};

struct patience patience_begin(int worker, int timeout_ms)
{
    return (struct patience){.worker = worker,
                             .endless = timeout_ms == TASK_FOREVER,
                             .left = timeout_ms,
                             .counted_until = clock_now()};
}

int patience_worker(const struct task *task)
{
    return task && task->needs[0].loss ? task->needs[0].handle : PATIENCE_NO_WORKER;
}

struct patience patience_of_task(const struct task *task, int timeout_ms)
{
    return patience_begin(patience_worker(task), timeout_ms);
}

bool patience_is_over(struct patience *patience)
{
    if (patience->endless)
        return false;
    const int64_t passed = clock_now() - patience->counted_until;
    if (passed >= MIN(SAMPLE_MS, patience->left)) {
        const bool working = patience->worker >= 0 && system_process_is_working(patience->worker);
        patience->left -= working ? howmany(passed, PATIENCE_STRETCH) : passed;
        patience->counted_until += passed;
    }
    return patience->left <= 0;
}

int patience_wait(struct patience *patience, const struct task *task, int fd, short events,
                  struct error *error)
{
    if (patience->endless)
        return task_wait(task, fd, events, TASK_FOREVER, error);
    while (!patience_is_over(patience)) {
        const int ready = task_wait(task, fd, events, (int)MIN(SAMPLE_MS, patience->left), error);
        if (ready != 0)
            return ready;
    }
    return task_wait(task, fd, events, 0, error);
}
