/* Tells a task how many bytes have moved, a few times a second at most. */
#pragma once

#include "common/os/task.h"

struct meter {
    const struct task *task;
    const char *what; /* such as "Fetching the guest image" */
    uint64_t total;   /* 0 if it is not known */
    uint64_t done;
    int64_t quiet_until; /* by clock_now */
};

/* Both report as TASK_PROGRESS. They accept NULL for bytes that nobody counts. */
void meter_set(struct meter *meter, uint64_t done);
void meter_add(struct meter *meter, uint64_t count);
