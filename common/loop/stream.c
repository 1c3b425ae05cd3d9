#include "common/loop/stream.h"

#include "common/loop/loop.h"

enum {
    FULL_AT = 256 * 1024,
    ALL_FULL_AT = 32 * 1024 * 1024,
};

static size_t all_unsent;

void stream_queue(struct stream *stream, const char *data, size_t length)
{
    buffer_add(&stream->unsent, data, length);
    all_unsent += length;
}

void stream_dequeue(struct stream *stream, size_t length)
{
    buffer_drop(&stream->unsent, length);
    all_unsent -= length;
}

bool stream_memory_is_short(void)
{
    return all_unsent >= ALL_FULL_AT;
}

void stream_attach(struct stream *stream, const struct stream_handler *handler, void *context)
{
    LOOP_ASSERT_ON_THREAD();
    stream->handler = handler;
    stream->context = context;
    stream->paused = false;
    stream->kind->changed(stream);
}

void stream_write(struct stream *stream, const void *data, size_t length)
{
    LOOP_ASSERT_ON_THREAD();
    if (length && !stream->finishing)
        stream->kind->write(stream, data, length);
}

bool stream_is_full(const struct stream *stream)
{
    return stream->unsent.length >= FULL_AT;
}

bool stream_is_backed_up(const struct stream *stream)
{
    return stream_is_full(stream) || (stream->unsent.length > 0 && stream_memory_is_short());
}

bool stream_is_flushed(const struct stream *stream)
{
    return stream->unsent.length == 0 && stream->finishing == stream->finished;
}

void stream_pause(struct stream *stream, bool paused)
{
    LOOP_ASSERT_ON_THREAD();
    if (stream->paused == paused)
        return;
    stream->paused = paused;
    stream->kind->changed(stream);
}

void stream_finish(struct stream *stream)
{
    LOOP_ASSERT_ON_THREAD();
    stream->finishing = true;
    stream->kind->changed(stream);
}

void stream_close(struct stream *stream)
{
    LOOP_ASSERT_ON_THREAD();
    if (!stream)
        return;
    stream->handler = NULL;
    stream->kind->close(stream);
}

static void ignore_data(void *context, const char *data, size_t length)
{
    (void)context, (void)data, (void)length;
}

static void close_if_flushed(void *context)
{
    if (stream_is_flushed(context))
        stream_close(context);
}

static void close_now(void *context)
{
    stream_close(context);
}

void stream_release(struct stream *stream)
{
    static const struct stream_handler handler = {ignore_data, close_if_flushed, close_if_flushed,
                                                  close_now};
    if (stream->finished) {
        stream_close(stream);
        return;
    }
    stream_attach(stream, &handler, stream);
    stream_finish(stream);
}
