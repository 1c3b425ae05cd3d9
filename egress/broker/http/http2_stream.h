/*
 * One HTTP/2 request through the broker: a stream from the guest, and one to the server.
 *
 * A peer is told of room for more only when its earlier bytes have gone on to the other. So a
 * stream holds no more than its two windows, and a slow one does not hold up the rest.
 */
#pragma once

#include <nghttp2/nghttp2.h>
#include <sys/queue.h>

#include "egress/broker/review.h"

/* The two sessions of one connection. */
struct http2 {
    struct link *link;
    nghttp2_session *guest, *server;
    LIST_HEAD(, http2_stream) streams;
    size_t stream_count;
    bool is_closing;
};

struct http2_stream {
    struct http2 *http;
    int32_t guest_id, server_id; /* each is 0 unless that stream is open */
    struct head request, answer; /* the second holds whichever head or trailers came last */
    struct buffer upload;
    struct response response;
    size_t unconfirmed; /* of the server's bytes, those that still take up its window */
    bool has_request, upload_ended, has_answer, has_trailers;
    LIST_ENTRY(http2_stream) sibling;
};

struct http2_stream *http2_stream_new(struct http2 *http, int32_t guest_id);
void http2_stream_free(struct http2_stream *stream);

/* What the guest has done. Those that give false have met something malformed. */
bool http2_stream_request_field(struct http2_stream *stream, const char *name, size_t name_length,
                                const char *value, size_t value_length);
void http2_stream_request_head(struct http2_stream *stream, bool has_ended);
void http2_stream_request_data(struct http2_stream *stream, const uint8_t *data, size_t length);
void http2_stream_request_end(struct http2_stream *stream);
/* May free it. */
void http2_stream_guest_closed(struct http2_stream *stream);

/* The same for the server. */
bool http2_stream_answer_field(struct http2_stream *stream, const char *name, size_t name_length,
                               const char *value, size_t value_length);
void http2_stream_answer_head(struct http2_stream *stream, bool has_ended);
void http2_stream_answer_data(struct http2_stream *stream, const uint8_t *data, size_t length);
void http2_stream_answer_end(struct http2_stream *stream);
void http2_stream_server_closed(struct http2_stream *stream, uint32_t code);
