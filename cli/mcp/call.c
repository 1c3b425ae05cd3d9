#include "cli/mcp/call.h"

#include <pthread.h>
#include <stdlib.h>

#include "cli/client/client.h"
#include "cli/mcp/wire.h"
#include "common/os/clock.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    PROGRESS_PAUSE_MS = 250,
    NOTICE_LIMIT = 10,
    NEWS_SIZE = 1024,
};

struct call {
    struct task task;
    json_t *progress_token;
    json_int_t progress;
    int64_t progress_time;
    json_t *notices;

    pthread_mutex_t lock; /* for the members below */
    bool is_cancelled;
    int request;
};

static void send_progress(struct call *call, const char *text)
{
    call->progress++;
    call->progress_time = clock_now();
    wire_notify("notifications/progress",
                json_pack("{sO sI so}", "progressToken", call->progress_token, "progress",
                          call->progress, "message", json_printable(text)));
}

static void report(void *context, enum task_news news, const char *text)
{
    struct call *call = context;
    char bounded[NEWS_SIZE];
    text_store(bounded, sizeof(bounded), text);
    if (news == TASK_NOTICE && json_array_size(call->notices) < NOTICE_LIMIT)
        json_array_append_new(call->notices, json_printable(bounded));
    if (news == TASK_NOTICE || news == TASK_TRACE)
        return;
    const bool is_due = news == TASK_STEP || clock_now() - call->progress_time >= PROGRESS_PAUSE_MS;
    if (call->progress_token && is_due && !call_is_cancelled(call))
        send_progress(call, bounded);
}

struct call *call_new(json_t *progress_token, struct error *error)
{
    const int cancelled = system_event_new();
    if (cancelled < 0) {
        error_record_errno(error, "cannot begin the call");
        return NULL;
    }
    struct call *call = memory_new(sizeof(*call));
    call->task = (struct task){.cancel_fd = cancelled, .report = report, .context = call};
    call->progress_token = json_deep_copy(progress_token);
    call->notices = json_array();
    call->request = -1;
    pthread_mutex_init(&call->lock, NULL);
    return call;
}

void call_free(struct call *call)
{
    pthread_mutex_destroy(&call->lock);
    memory_close_at(&call->task.cancel_fd);
    json_decref(call->progress_token);
    json_decref(call->notices);
    free(call);
}

void call_cancel(struct call *call)
{
    pthread_mutex_lock(&call->lock);
    if (!call->is_cancelled && call->request >= 0)
        client_cancel(call->request);
    call->is_cancelled = true;
    system_event_raise(call->task.cancel_fd);
    pthread_mutex_unlock(&call->lock);
}

bool call_is_cancelled(struct call *call)
{
    pthread_mutex_lock(&call->lock);
    const bool is_cancelled = call->is_cancelled;
    pthread_mutex_unlock(&call->lock);
    return is_cancelled;
}

const struct task *call_task(const struct call *call)
{
    return &call->task;
}

void call_set_request(struct call *call, int fd)
{
    pthread_mutex_lock(&call->lock);
    call->request = fd;
    if (call->is_cancelled && fd >= 0)
        client_cancel(fd);
    pthread_mutex_unlock(&call->lock);
}

json_t *call_notices(const struct call *call)
{
    return call->notices;
}
