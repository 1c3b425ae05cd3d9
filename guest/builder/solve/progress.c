#include "guest/builder/solve/progress.h"

#include <stdlib.h>

#include "common/os/clock.h"
#include "common/text.h"

enum {
    STATUS_VERTEX = 1,
    STATUS_LOG = 3,
    STATUS_WARNING = 4,
};

enum {
    VERTEX_ID = 1,
    VERTEX_NAME = 3,
    VERTEX_CACHED = 4,
    VERTEX_STARTED = 5,
    VERTEX_COMPLETED = 6,
    VERTEX_ERROR = 7,
};

enum {
    LOG_TIME = 2,
    LOG_STREAM = 3,
    LOG_TEXT = 4,
    WARNING_LEVEL = 2,
    WARNING_TEXT = 3,
};

static void put_time(struct buffer *message, unsigned field, int64_t milliseconds)
{
    AUTO_BUFFER struct buffer time = {0};
    protobuf_put_number(&time, 1, (uint64_t)milliseconds / 1000);
    protobuf_put_number(&time, 2, (uint64_t)milliseconds % 1000 * 1000000);
    protobuf_put_message(message, field, &time);
}

/* Every kind of item names its step in its first field. */
static void tell(const struct progress *progress, unsigned kind, struct buffer *item)
{
    AUTO_FREE char *id = text_format("sha256:%s", progress->id.text);
    AUTO_BUFFER struct buffer status = {0};
    struct error ignored;
    protobuf_put_text(item, VERTEX_ID, id);
    protobuf_put_message(&status, kind, item);
    if (progress->watcher)
        grpc_send(progress->watcher, &status, &ignored);
}

static void tell_of_step(const struct progress *progress, struct buffer *vertex)
{
    protobuf_put_text(vertex, VERTEX_NAME, progress->step);
    put_time(vertex, VERTEX_STARTED, progress->started);
    tell(progress, STATUS_VERTEX, vertex);
}

void progress_watch(struct progress *progress, struct grpc_call *watcher)
{
    pthread_mutex_lock(&progress->lock);
    progress->watcher = watcher;
    pthread_mutex_unlock(&progress->lock);
}

void progress_begin(struct progress *progress, const char *format, ...)
{
    progress_end(progress, NULL);
    AUTO_BUFFER struct buffer vertex = {0};
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&progress->lock);
    free(progress->step);
    progress->step = text_vformat(format, arguments);
    progress->id = digest_random(64);
    progress->started = clock_wall();
    progress->cached = false;
    tell_of_step(progress, &vertex);
    pthread_mutex_unlock(&progress->lock);
    va_end(arguments);
}

void progress_log(struct progress *progress, const char *line)
{
    AUTO_FREE char *text = text_format("%s\n", line);
    AUTO_BUFFER struct buffer log = {0};
    put_time(&log, LOG_TIME, clock_wall());
    protobuf_put_number(&log, LOG_STREAM, 1);
    protobuf_put_text(&log, LOG_TEXT, text);
    pthread_mutex_lock(&progress->lock);
    tell(progress, STATUS_LOG, &log);
    pthread_mutex_unlock(&progress->lock);
}

void progress_mark_cached(struct progress *progress)
{
    pthread_mutex_lock(&progress->lock);
    progress->cached = true;
    pthread_mutex_unlock(&progress->lock);
}

void progress_end(struct progress *progress, const char *failure)
{
    AUTO_BUFFER struct buffer vertex = {0};
    pthread_mutex_lock(&progress->lock);
    if (progress->step) {
        put_time(&vertex, VERTEX_COMPLETED, clock_wall());
        protobuf_put_number(&vertex, VERTEX_CACHED, progress->cached && !failure);
        protobuf_put_text(&vertex, VERTEX_ERROR, failure ? failure : "");
        tell_of_step(progress, &vertex);
    }
    free(progress->step);
    progress->step = NULL;
    pthread_mutex_unlock(&progress->lock);
}

void progress_warn(struct progress *progress, const char *text)
{
    AUTO_BUFFER struct buffer warning = {0};
    protobuf_put_number(&warning, WARNING_LEVEL, 1);
    protobuf_put_text(&warning, WARNING_TEXT, text);
    pthread_mutex_lock(&progress->lock);
    tell(progress, STATUS_WARNING, &warning);
    pthread_mutex_unlock(&progress->lock);
}
