#include "daemon/boot/template_maker.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/os/environment.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/boot/primed_template.h"
#include "daemon/boot/template.h"

enum {
    REST_AFTER_FAILURE_MS = 600000
};

struct making {
    char *key;
    struct job job;
    struct text_list environment;
    struct boot_assets assets;
    LIST_ENTRY(making) sibling;
};

/* The last attempt at a template, if that failed. */
struct failure {
    char *key, *message;
    int64_t time;
    LIST_ENTRY(failure) sibling;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t one_has_ended = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, making) makings;
static LIST_HEAD(, failure) failures;
static bool closed;

/* Needs the lock. */
static struct failure *find_failure(const char *key)
{
    struct failure *failure;
    LIST_FOREACH (failure, &failures, sibling)
        if (text_equal(failure->key, key))
            return failure;
    return NULL;
}

/* Needs the lock. */
static bool is_due(const char *key)
{
    const struct failure *failure = find_failure(key);
    if (closed || (failure && clock_now() - failure->time < REST_AFTER_FAILURE_MS))
        return false;
    const struct making *making;
    LIST_FOREACH (making, &makings, sibling)
        if (text_equal(making->key, key))
            return false;
    return true;
}

/* Needs the lock. `error` is NULL after a success. */
static void note_outcome(const char *key, const struct error *error)
{
    struct failure *earlier = find_failure(key);
    if (earlier) {
        LIST_REMOVE(earlier, sibling);
        free(earlier->key);
        free(earlier->message);
        free(earlier);
    }
    if (!error || error->code == ERROR_CANCELLED)
        return;
    struct failure *failure = memory_new(sizeof(*failure));
    *failure = (struct failure){
        .key = text_copy(key), .message = text_copy(error->message), .time = clock_now()};
    LIST_INSERT_HEAD(&failures, failure, sibling);
    log_line("a template could not be made: %s", error->message);
}

static void make(void *context)
{
    struct making *making = context;
    struct error error;
    AUTO_FREE char *folder = template_obtain(&making->job, &making->assets, making->key, &error);
    AUTO_FREE char *primed =
        folder ? primed_template_obtain(&making->job, &making->assets, folder, &error) : NULL;
    pthread_mutex_lock(&lock);
    note_outcome(making->key, primed ? NULL : &error);
    LIST_REMOVE(making, sibling);
    pthread_cond_broadcast(&one_has_ended);
    pthread_mutex_unlock(&lock);
}

static void free_making(void *context)
{
    struct making *making = context;
    live_policy_release(making->job.policy);
    plan_release(making->job.plan);
    memory_close_at(&making->job.task.cancel_fd);
    boot_assets_free(&making->assets);
    text_list_free(&making->environment);
    free(making->key);
    free(making);
}

static void hold_policy(void *policy)
{
    live_policy_hold(policy);
}

static struct making *making_new(const char *key, const struct job *job,
                                 const struct boot_assets *assets)
{
    struct making *making = memory_new(sizeof(*making));
    making->key = text_copy(key);
    boot_assets_copy(&making->assets, assets);
    environment_add_vector(&making->environment, job->task.environment);
    making->job = (struct job){
        .project = job->project,
        .plan = plan_hold(job->plan),
        .policy = job->policy,
        .task = {.cancel_fd = system_event_new(), .environment = making->environment.items},
        .backend = job->backend,
        .in_background = true,
    };
    loop_call(hold_policy, job->policy);
    return making;
}

void template_maker_begin(const struct job *job, const struct boot_assets *assets, const char *key)
{
    struct making *making = making_new(key, job, assets);
    pthread_mutex_lock(&lock);
    const bool begins = making->job.task.cancel_fd >= 0 && is_due(key);
    if (begins)
        LIST_INSERT_HEAD(&makings, making, sibling);
    pthread_mutex_unlock(&lock);
    if (begins)
        loop_job(make, free_making, making);
    else
        loop_post(free_making, making);
}

char *template_maker_failure(const char *key)
{
    pthread_mutex_lock(&lock);
    const struct failure *failure = find_failure(key);
    char *message = failure ? text_copy(failure->message) : NULL;
    pthread_mutex_unlock(&lock);
    return message;
}

size_t template_maker_count(void)
{
    size_t count = 0;
    const struct making *making;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (making, &makings, sibling)
        count++;
    pthread_mutex_unlock(&lock);
    return count;
}

void template_maker_cancel_all(void)
{
    pthread_mutex_lock(&lock);
    while (!LIST_EMPTY(&makings)) {
        const struct making *making;
        LIST_FOREACH (making, &makings, sibling)
            system_event_raise(making->job.task.cancel_fd);
        pthread_cond_wait(&one_has_ended, &lock);
    }
    pthread_mutex_unlock(&lock);
}

void template_maker_close(void)
{
    pthread_mutex_lock(&lock);
    closed = true;
    pthread_mutex_unlock(&lock);
    template_maker_cancel_all();
}
