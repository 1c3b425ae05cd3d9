#include "common/loop/loop.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define CHECKS_LEAKS
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(CHECKS_LEAKS)
#include <sanitizer/lsan_interface.h>
#define check_leaks() __lsan_do_leak_check()
#else
#define check_leaks() ((void)0)
#endif

enum {
    THREAD_RETRY_MS = 50
};

struct letter {
    loop_function *function;
    void *context;
    uv_sem_t *delivered;
    STAILQ_ENTRY(letter) next;
};

struct job {
    loop_function *work, *done;
    void *context;
    struct timer *retry; /* only while the host has no thread for it */
};

struct timer {
    uv_timer_t handle;
    loop_function *function;
    void *context;
};

struct watch {
    uv_poll_t handle;
    int fd;
    loop_function *function;
    void *context;
};

STAILQ_HEAD(letters, letter);
static struct letters mailbox = STAILQ_HEAD_INITIALIZER(mailbox);
static pthread_mutex_t mailbox_lock = PTHREAD_MUTEX_INITIALIZER;
static uv_async_t doorbell;
static _Thread_local bool owns_loop;

static void deliver(uv_async_t *handle)
{
    (void)handle;
    struct letters batch = STAILQ_HEAD_INITIALIZER(batch);
    pthread_mutex_lock(&mailbox_lock);
    STAILQ_CONCAT(&batch, &mailbox);
    pthread_mutex_unlock(&mailbox_lock);
    for (struct letter *letter = STAILQ_FIRST(&batch), *next; letter; letter = next) {
        next = STAILQ_NEXT(letter, next);
        letter->function(letter->context);
        if (letter->delivered)
            uv_sem_post(letter->delivered);
        free(letter);
    }
}

void loop_assert_thread(bool on_loop, const char *function)
{
    if (owns_loop == on_loop)
        return;
    log_line("%s must %srun on the loop's thread", function, on_loop ? "" : "not ");
    abort();
}

void loop_open(void)
{
    owns_loop = true;
    uv_async_init(loop_get(), &doorbell, deliver);
}

uv_loop_t *loop_get(void)
{
    LOOP_ASSERT_ON_THREAD();
    return uv_default_loop();
}

void loop_exit(int status)
{
    LOOP_ASSERT_ON_THREAD();
    fflush(stdout);
    check_leaks();
    _exit(status);
}

static void send_letter(loop_function *function, void *context, uv_sem_t *delivered)
{
    struct letter *letter = memory_new(sizeof(*letter));
    *letter = (struct letter){.function = function, .context = context, .delivered = delivered};
    pthread_mutex_lock(&mailbox_lock);
    STAILQ_INSERT_TAIL(&mailbox, letter, next);
    pthread_mutex_unlock(&mailbox_lock);
    uv_async_send(&doorbell);
}

void loop_post(loop_function *function, void *context)
{
    send_letter(function, context, NULL);
}

void loop_call(loop_function *function, void *context)
{
    LOOP_ASSERT_OFF_THREAD();
    uv_sem_t delivered;
    uv_sem_init(&delivered, 0);
    send_letter(function, context, &delivered);
    uv_sem_wait(&delivered);
    uv_sem_destroy(&delivered);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    job->work(job->context);
    if (job->done)
        loop_post(job->done, job->context);
    free(job);
    return NULL;
}

static void start_job(struct job *job);

static void retry_job(void *context)
{
    struct job *job = context;
    timer_free(job->retry);
    start_job(job);
}

static void postpone_job(void *context)
{
    struct job *job = context;
    job->retry = timer_new(retry_job, job);
    timer_set(job->retry, THREAD_RETRY_MS);
}

/* A host that is out of threads gets another try, since callers have no other way forward. */
static void start_job(struct job *job)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_job, job) == 0)
        pthread_detach(thread);
    else
        loop_post(postpone_job, job);
}

void loop_job(loop_function *work, loop_function *done, void *context)
{
    struct job *job = memory_new(sizeof(*job));
    *job = (struct job){.work = work, .done = done, .context = context};
    start_job(job);
}

static void free_owner(uv_handle_t *handle)
{
    free(handle->data);
}

static void on_timer(uv_timer_t *handle)
{
    const struct timer *timer = handle->data;
    timer->function(timer->context);
}

struct timer *timer_new(loop_function *function, void *context)
{
    struct timer *timer = memory_new(sizeof(*timer));
    *timer = (struct timer){.handle.data = timer, .function = function, .context = context};
    uv_timer_init(loop_get(), &timer->handle);
    return timer;
}

void timer_set(struct timer *timer, uint64_t milliseconds)
{
    LOOP_ASSERT_ON_THREAD();
    uv_timer_start(&timer->handle, on_timer, milliseconds, 0);
}

void timer_cancel(struct timer *timer)
{
    LOOP_ASSERT_ON_THREAD();
    uv_timer_stop(&timer->handle);
}

void timer_free(struct timer *timer)
{
    LOOP_ASSERT_ON_THREAD();
    if (timer)
        uv_close((uv_handle_t *)&timer->handle, free_owner);
}

static void on_readable(uv_poll_t *handle, int status, int events)
{
    struct watch *watch = handle->data;
    (void)events;
    /* libuv stops a handle on a socket error, which for datagrams is a passing matter. */
    if (status < 0)
        watch_resume(watch);
    watch->function(watch->context);
}

struct watch *watch_new(int fd, loop_function *function, void *context)
{
    struct watch *watch = memory_new(sizeof(*watch));
    *watch =
        (struct watch){.handle.data = watch, .fd = fd, .function = function, .context = context};
    if (uv_poll_init(loop_get(), &watch->handle, fd) < 0)
        abort();
    watch_resume(watch);
    return watch;
}

int watch_fd(const struct watch *watch)
{
    return watch->fd;
}

void watch_pause(struct watch *watch)
{
    LOOP_ASSERT_ON_THREAD();
    uv_poll_stop(&watch->handle);
}

void watch_resume(struct watch *watch)
{
    LOOP_ASSERT_ON_THREAD();
    uv_poll_start(&watch->handle, UV_READABLE, on_readable);
}

void watch_free(struct watch *watch)
{
    LOOP_ASSERT_ON_THREAD();
    if (!watch)
        return;
    uv_close((uv_handle_t *)&watch->handle, free_owner);
    close(watch->fd);
}
