/*
 * Turns the body of podman's reply to `logs` into the lines of the control protocol. The guest
 * writes that body. Nothing here blocks.
 */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

enum {
    LOG_LINE_LIMIT = 8 * 1024, /* bytes; the rest of a longer line is dropped */
};

enum log_stream {
    LOG_STDOUT,
    LOG_STDERR,
    LOG_STREAM_COUNT,
};

/* A zeroed struct is at the start of a body. */
struct log_decoder {
    struct log_line {
        struct buffer text;
        int64_t time; /* milliseconds since 1970, or 0 */
    } unfinished[LOG_STREAM_COUNT];
    /* Of the present frame. */
    enum log_stream stream;
    size_t bytes_left;
    int64_t time;
};

/*
 * Takes a little from the front of `input`, and appends at most one line to `lines`. Gives false if
 * it needs more input to take any.
 */
bool log_decoder_step(struct log_decoder *decoder, struct buffer *input, json_t *lines);
/* The body is over: appends the lines that have no end. */
void log_decoder_finish(struct log_decoder *decoder, json_t *lines);
void log_decoder_free(struct log_decoder *decoder);
