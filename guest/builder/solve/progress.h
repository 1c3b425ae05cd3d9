/* Tells the client of a build's steps, which come one after another. Safe on any thread. */
#pragma once

#include <pthread.h>

#include "common/digest.h"
#include "guest/builder/wire/grpc.h"

/* A zeroed struct is ready, and has nobody to tell. */
struct progress {
    pthread_mutex_t lock;
    struct grpc_call *watcher;
    char *step; /* the name of the one under way, or NULL */
    struct digest_text id;
    int64_t started;
    bool cached;
};

/* Borrows the call until it is replaced, which NULL does. */
void progress_watch(struct progress *progress, struct grpc_call *watcher);
/* Ends the step before it. */
void progress_begin(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);
void progress_log(struct progress *progress, const char *line);
void progress_mark_cached(struct progress *progress);
/* `failure` is NULL if the step went well. Does nothing between steps. */
void progress_end(struct progress *progress, const char *failure);
/* The client shows it after the steps. */
void progress_warn(struct progress *progress, const char *text);
