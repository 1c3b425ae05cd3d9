#include "guest/builder/wire/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/memory.h"

struct job {
    void (*work)(void *context);
    void *context;
};

static atomic_uint running;

static void *run(void *argument)
{
    struct job *job = argument;
    job->work(job->context);
    free(job);
    running--;
    return NULL;
}

bool threads_start(void (*work)(void *context), void *context)
{
    struct job *job = memory_new(sizeof(*job));
    *job = (struct job){work, context};
    pthread_t thread;
    running++;
    if (pthread_create(&thread, NULL, run, job) != 0) {
        running--;
        free(job);
        return false;
    }
    pthread_detach(thread);
    return true;
}

bool threads_are_running(void)
{
    return running > 0;
}
