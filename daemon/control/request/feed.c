#include "daemon/control/request/feed.h"

#include <stdlib.h>

#include "common/loop/stream.h"
#include "common/protocol/control.h"
#include "daemon/control/request/client_connection.h"

struct feed {
    struct stream *stream;
    struct buffer input;
    uint64_t missed;
    loop_function *ended, *drained;
    void *context;
};

struct opening {
    struct request *request;
    feed_opened *opened;
    loop_function *ended;
    void *context;
};

static void write_message(const struct feed *feed, const json_t *message)
{
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, message);
    stream_write(feed->stream, line.data, line.length);
}

static void report_missed(struct feed *feed)
{
    if (!feed->missed)
        return;
    json_auto_t *message =
        json_pack("{ss sI}", "type", "missed", "count", (json_int_t)feed->missed);
    feed->missed = 0;
    write_message(feed, message);
}

void feed_send(struct feed *feed, const char *line, size_t length)
{
    LOOP_ASSERT_ON_THREAD();
    /* After one loss, all is dropped until it is reported, so the report marks the very gap. */
    if (!feed->missed && !stream_is_full(feed->stream) && length <= CONTROL_LINE_LIMIT) {
        stream_write(feed->stream, line, length);
        return;
    }
    feed->missed++;
    if (stream_is_flushed(feed->stream))
        report_missed(feed);
}

bool feed_is_full(const struct feed *feed)
{
    return stream_is_full(feed->stream);
}

void feed_on_drained(struct feed *feed, loop_function *drained)
{
    feed->drained = drained;
}

static void on_flushed(void *context)
{
    struct feed *feed = context;
    report_missed(feed);
    if (feed->drained)
        feed->drained(feed->context);
}

static void end(struct feed *feed)
{
    feed->ended(feed->context);
    buffer_free(&feed->input);
    free(feed);
}

void feed_finish(struct feed *feed, const json_t *message)
{
    LOOP_ASSERT_ON_THREAD();
    report_missed(feed);
    write_message(feed, message);
    stream_release(feed->stream);
    end(feed);
}

static void on_left(void *context)
{
    struct feed *feed = context;
    stream_close(feed->stream);
    end(feed);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct feed *feed = context;
    buffer_add(&feed->input, data, length);
    if (!control_take_cancel(&feed->input))
        return;
    struct error error;
    error_record(&error, ERROR_CANCELLED, "cancelled");
    json_auto_t *message = control_from_error(&error);
    feed_finish(feed, message);
}

static void open_on_loop(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct stream_handler handler = {
        .data = on_data, .end = on_left, .flushed = on_flushed, .broken = on_left};
    const struct opening *opening = context;
    struct request *request = opening->request;
    const struct buffer *unread = client_connection_unread(request->connection);
    struct feed *feed = memory_new(sizeof(*feed));
    buffer_add(&feed->input, buffer_text(unread), unread->length);
    feed->stream = stream_from_fd(memory_take_fd(&request->fd));
    stream_attach(feed->stream, &handler, feed);

    feed->ended = opening->ended;
    feed->context = opening->opened(feed, opening->context);
    json_auto_t *message = json_pack("{ss sO}", "type", "result", "result", request->result);
    write_message(feed, message);
}

int feed_open(struct request *request, feed_opened *opened, loop_function *ended, void *context,
              struct error *error)
{
    client_connection_stop_listening(request->connection);
    if (client_connection_is_cancelled(request->connection))
        return error_set(error, ERROR_CANCELLED, "cancelled");
    loop_call(open_on_loop, &(struct opening){request, opened, ended, context});
    request->answered = true;
    request->task.report = NULL;
    return 0;
}
