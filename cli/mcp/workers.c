#include "cli/mcp/workers.h"

#include <pthread.h>
#include <string.h>

#include "cli/mcp/versions.h"

enum {
    WORKER_LIMIT = 16
};

struct worker {
    struct work work;
    struct call *call; /* NULL once the call has ended */
    pthread_t thread;
    bool needs_joining;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for each `call` and `work` */
static struct worker workers[WORKER_LIMIT];

static void clear(struct worker *worker)
{
    pthread_mutex_lock(&lock);
    call_free(worker->call);
    worker->call = NULL;
    json_decref(worker->work.id);
    json_decref(worker->work.arguments);
    pthread_mutex_unlock(&lock);
}

static void *run(void *context)
{
    struct worker *worker = context;
    const struct work work = worker->work;
    json_t *result = tool_run(work.tool, worker->call, work.arguments);
    if (work.is_stateless)
        versions_mark_complete(result);
    if (call_is_cancelled(worker->call))
        json_decref(result);
    else
        wire_reply_add(work.reply, wire_result(work.id, result));
    /* A client that has read the response must find its place free. */
    clear(worker);
    wire_reply_release(work.reply);
    return NULL;
}

static void join(struct worker *worker)
{
    if (worker->needs_joining)
        pthread_join(worker->thread, NULL);
    worker->needs_joining = false;
}

static struct worker *find_idle(void)
{
    struct worker *idle = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < WORKER_LIMIT && !idle; i++)
        if (!workers[i].call)
            idle = &workers[i];
    pthread_mutex_unlock(&lock);
    return idle;
}

int workers_start(const struct work *work, struct error *error)
{
    struct worker *worker = find_idle();
    if (!worker) {
        error_set(error, ERROR_BUSY, "%d calls are under way already", WORKER_LIMIT);
        return error_hint(error, "wait for one of them to end, or cancel one");
    }
    join(worker);
    worker->call = call_new(work->progress_token, error);
    if (!worker->call)
        return -1;
    worker->work = *work;
    worker->work.id = json_deep_copy(work->id);
    worker->work.arguments = json_deep_copy(work->arguments);
    wire_reply_hold(work->reply);
    const int failure = pthread_create(&worker->thread, NULL, run, worker);
    worker->needs_joining = failure == 0;
    if (failure == 0)
        return 0;
    clear(worker);
    wire_reply_release(work->reply);
    return error_fail(error, "cannot start a thread: %s", strerror(failure));
}

/* The caller has the lock. */
static struct call *find_call(const json_t *id)
{
    for (size_t i = 0; i < WORKER_LIMIT; i++)
        if (workers[i].call && json_equal(id, workers[i].work.id))
            return workers[i].call;
    return NULL;
}

bool workers_has(const json_t *id)
{
    pthread_mutex_lock(&lock);
    const bool has = find_call(id) != NULL;
    pthread_mutex_unlock(&lock);
    return has;
}

void workers_cancel(const json_t *id)
{
    pthread_mutex_lock(&lock);
    struct call *call = find_call(id);
    if (call)
        call_cancel(call);
    pthread_mutex_unlock(&lock);
}

void workers_finish(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < WORKER_LIMIT; i++)
        if (workers[i].call)
            call_cancel(workers[i].call);
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < WORKER_LIMIT; i++)
        join(&workers[i]);
}
