/*
 * Each report is whole, so of those that arrive together only the last is parsed. The stream is
 * paused while the guest is over its allowance, and while a long line is parsed on a job's thread.
 */
#include "daemon/forward/report_reader.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/loop/throttle.h"

enum {
    LINE_LIMIT = 1024 * 1024,
    LONG_LINE = 16 * 1024,
    BYTES_A_SECOND = 256 * 1024,
    BURST_BYTES = 64 * 1024,
    LEAST_BYTES_A_READ = 8 * 1024, /* what a shorter read counts as */
};

struct report_reader {
    struct stream *stream;          /* NULL once it is over */
    report_reader_handler *handler; /* NULL once the owner has freed the reader */
    void *context;
    struct buffer partial; /* the start of a line */
    struct throttle *throttle;
    bool throttled;

    /* While `parsing` is set, the rest belongs to the job. */
    bool parsing;
    struct buffer line;
    struct port_report report;
    bool valid;
};

static void stop(void *context)
{
    struct report_reader *reader = context;
    stream_close(reader->stream);
    reader->stream = NULL;
    buffer_free(&reader->partial);
}

static void update_pause(const struct report_reader *reader)
{
    if (reader->stream)
        stream_pause(reader->stream, reader->throttled || reader->parsing);
}

static void on_allowance(void *context)
{
    struct report_reader *reader = context;
    reader->throttled = false;
    update_pause(reader);
}

static void parse_line(void *context)
{
    struct report_reader *reader = context;
    json_auto_t *message = json_loadb(buffer_text(&reader->line), reader->line.length, 0, NULL);
    reader->valid = json_is_object(message);
    if (reader->valid)
        reader->report = port_report_from_json(message);
    buffer_free(&reader->line);
}

static void deliver(struct report_reader *reader)
{
    if (reader->valid)
        reader->handler(reader->context, reader->report);
    else
        stop(reader);
    reader->report = (struct port_report){0};
}

static void on_parsed(void *context)
{
    struct report_reader *reader = context;
    reader->parsing = false;
    if (!reader->handler) {
        port_report_free(&reader->report);
        free(reader);
        return;
    }
    deliver(reader);
    update_pause(reader);
}

/* How many of the bytes belong to lines that have ended. */
static size_t measure_lines(const char *data, size_t length)
{
    while (length && data[length - 1] != '\n')
        length--;
    return length;
}

/* `data` ends just before the end of a line, which may have begun in an earlier read. */
static void take_last_line(struct report_reader *reader, const char *data, size_t length)
{
    const size_t earlier = measure_lines(data, length);
    if (earlier)
        buffer_free(&reader->partial);
    reader->line = reader->partial;
    reader->partial = (struct buffer){0};
    buffer_add(&reader->line, data + earlier, length - earlier);
    if (reader->line.length >= LONG_LINE) {
        reader->parsing = true;
        loop_job(parse_line, on_parsed, reader);
        return;
    }
    parse_line(reader);
    deliver(reader);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct report_reader *reader = context;
    reader->throttled = !throttle_spend(reader->throttle, MAX(length, LEAST_BYTES_A_READ));
    const size_t whole = measure_lines(data, length);
    if (whole)
        take_last_line(reader, data, whole - 1);
    buffer_add(&reader->partial, data + whole, length - whole);
    if (reader->partial.length > LINE_LIMIT)
        stop(reader);
    update_pause(reader);
}

struct report_reader *report_reader_new(struct stream *stream, report_reader_handler *handler,
                                        void *context)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct stream_handler stream_handler = {on_data, stop, NULL, stop};
    const struct throttle_rate rate = {.per_second = BYTES_A_SECOND, .burst = BURST_BYTES};
    struct report_reader *reader = memory_new(sizeof(*reader));
    *reader = (struct report_reader){
        .stream = stream,
        .handler = handler,
        .context = context,
        .throttle = throttle_new(rate, on_allowance, reader),
    };
    stream_attach(stream, &stream_handler, reader);
    return reader;
}

void report_reader_free(struct report_reader *reader)
{
    LOOP_ASSERT_ON_THREAD();
    if (!reader)
        return;
    stop(reader);
    throttle_free(reader->throttle);
    reader->handler = NULL;
    if (!reader->parsing)
        free(reader);
}
