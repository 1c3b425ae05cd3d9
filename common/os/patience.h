/*
 * A time-out that stretches while the awaited process is working.
 *
 * No fixed wait suits both a fast host and a slow or busy one. So time counts in full only while
 * the process sleeps or is stopped. While it computes, waits for a CPU or waits for a disk, time
 * counts a tenth, which still ends the wait for one that spins for ever.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/os/task.h"

enum {
    PATIENCE_STRETCH = 10,
    PATIENCE_NO_WORKER = -1
};

struct patience {
    int worker;
    bool endless;
    int64_t left, counted_until;
};

/* `worker` is a process handle, which is borrowed. `timeout_ms` may be TASK_FOREVER. */
struct patience patience_begin(int worker, int timeout_ms);
/* The first process that the task needs, if any; and a time-out that follows it. */
int patience_worker(const struct task *task);
struct patience patience_of_task(const struct task *task, int timeout_ms);
bool patience_is_over(struct patience *patience);
/* As task_wait. */
int patience_wait(struct patience *patience, const struct task *task, int fd, short events,
                  struct error *error);
