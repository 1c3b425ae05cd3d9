/* What blocking work knows of whoever waits for it: how to report, and when to give up. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

enum task_news {
    TASK_STEP,     /* a stage begins */
    TASK_DETAIL,   /* a line of a stage's own output */
    TASK_NOTICE,   /* something that the user should know afterwards */
    TASK_TRACE,    /* a small step has ended; only for a client with YARD_TRACE=1 */
    TASK_PROGRESS, /* what the work is at just now; shown only if it is slow, and never logged */
};

enum {
    TASK_NEED_LIMIT = 2
};

/* A process without which the work would wait in vain. */
struct task_need {
    const char *loss; /* what to say once it has ended; NULL if the place is free */
    int handle;       /* -1 if it has ended already */
};

struct task {
    int cancel_fd; /* readable once the work should stop; -1 for never */
    void (*report)(void *context, enum task_news news, const char *text);
    void *context;
    char *const *environment; /* for the programs that the work starts; NULL for this process's */
    struct task_need needs[TASK_NEED_LIMIT];
    int64_t deadline; /* by clock_now, after which every wait fails; 0 for none */
};

/* Every function accepts NULL for a task that nobody follows. */
void task_report(const struct task *task, enum task_news news, const char *format, ...)
    PRINTF_LIKE(3, 4);
const char *task_getenv(const struct task *task, const char *name);
bool task_wants_trace(const struct task *task);
/* A copy that has at most `limit_ms` from now. It borrows all that the original holds. */
struct task task_within(const struct task *task, int limit_ms);
/* A copy that cannot be cancelled, for work that must be finished once it has begun. */
struct task task_uncancellable(const struct task *task);

#define TASK_FOREVER (-1)

/*
 * Blocks until `fd` has one of poll's `events`. Gives 1 then, 0 on time-out, and -1 on
 * cancellation, at the task's deadline or when a needed process has ended.
 */
int task_wait(const struct task *task, int fd, short events, int timeout_ms, struct error *error);
int task_sleep(const struct task *task, int milliseconds, struct error *error);
