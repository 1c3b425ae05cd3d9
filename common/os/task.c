#include "common/os/task.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/clock.h"
#include "common/text.h"

static const struct task unfollowed = {.cancel_fd = -1};

void task_report(const struct task *task, enum task_news news, const char *format, ...)
{
    if (!task || !task->report)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    task->report(task->context, news, text);
}

const char *task_getenv(const struct task *task, const char *name)
{
    if (!task || !task->environment)
        return getenv(name);
    const size_t length = strlen(name);
    for (char *const *entry = task->environment; *entry; entry++)
        if (text_starts(*entry, name) && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

bool task_wants_trace(const struct task *task)
{
    return text_equal(task_getenv(task, "YARD_TRACE"), "1");
}

struct task task_within(const struct task *task, int limit_ms)
{
    struct task limited = task ? *task : unfollowed;
    const int64_t deadline = clock_now() + limit_ms;
    if (!limited.deadline || deadline < limited.deadline)
        limited.deadline = deadline;
    return limited;
}

struct task task_uncancellable(const struct task *task)
{
    struct task steady = task ? *task : unfollowed;
    steady.cancel_fd = -1;
    return steady;
}

int task_wait(const struct task *task, int fd, short events, int timeout_ms, struct error *error)
{
    task = task ? task : &unfollowed;
    const int64_t left = task->deadline - clock_now();
    const bool ends_at_deadline = task->deadline && (timeout_ms < 0 || left <= timeout_ms);
    if (ends_at_deadline)
        timeout_ms = left > 0 ? (int)left : 0;
    struct pollfd watched[2 + TASK_NEED_LIMIT] = {{fd, events, 0}, {task->cancel_fd, POLLIN, 0}};
    struct pollfd *needed = &watched[2];
    for (size_t i = 0; i < TASK_NEED_LIMIT; i++) {
        const struct task_need *need = &task->needs[i];
        if (need->loss && need->handle < 0)
            return error_fail(error, "%s", need->loss);
        needed[i] = (struct pollfd){need->loss ? need->handle : -1, POLLIN, 0};
    }
    int ready;
    while ((ready = poll(watched, COUNT_OF(watched), timeout_ms)) < 0)
        if (errno != EINTR)
            return error_errno(error, "cannot wait");
    if (watched[1].revents)
        return error_set(error, ERROR_CANCELLED, "cancelled");
    for (size_t i = 0; i < TASK_NEED_LIMIT; i++)
        if (needed[i].revents)
            return error_fail(error, "%s", task->needs[i].loss);
    if (ends_at_deadline && (!ready || left <= 0))
        return error_set(error, ERROR_DEADLINE, "it took too long");
    return ready > 0;
}

int task_sleep(const struct task *task, int milliseconds, struct error *error)
{
    return task_wait(task, -1, 0, milliseconds, error);
}
