/* HTTP/2 through the broker: two sessions of nghttp2, whose events go to http2_stream.c. */
#include <stdlib.h>

#include "egress/broker/http/http2_stream.h"

enum {
    STREAM_LIMIT = 100,
    /* Streams that the guest has closed linger until the server has been told. */
    LINGERING_LIMIT = 4 * STREAM_LIMIT,
    GUEST_WINDOW = 512 * 1024,
    SERVER_WINDOW = 2 * 1024 * 1024, /* the server may be far away */
    CONNECTION_WINDOW = 16 * 1024 * 1024,
};

static int on_begin_request(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    struct http2 *http = context;
    const int32_t id = frame->hd.stream_id;
    if (session != http->guest || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    if (http->stream_count >= LINGERING_LIMIT)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    return nghttp2_session_set_stream_user_data(session, id, http2_stream_new(http, id));
}

static int on_field(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                    size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                    void *context)
{
    (void)flags;
    const struct http2 *http = context;
    struct http2_stream *stream =
        nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || frame->hd.type != NGHTTP2_HEADERS)
        return 0;
    const bool added =
        (session == http->guest ? http2_stream_request_field : http2_stream_answer_field)(
            stream, (const char *)name, name_length, (const char *)value, value_length);
    return added ? 0 : NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
}

/* The guest's streams go on, and it makes a new connection for the next. */
static void begin_closing(struct http2 *http)
{
    if (!http->is_closing)
        nghttp2_submit_goaway(http->guest, NGHTTP2_FLAG_NONE,
                              nghttp2_session_get_last_proc_stream_id(http->guest),
                              NGHTTP2_NO_ERROR, NULL, 0);
    http->is_closing = true;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    struct http2 *http = context;
    const bool from_guest = session == http->guest;
    if (frame->hd.type == NGHTTP2_GOAWAY && !from_guest)
        begin_closing(http);
    struct http2_stream *stream =
        nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
    if (!stream || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    const bool has_ended = frame->hd.flags & NGHTTP2_FLAG_END_STREAM;
    if (frame->hd.type == NGHTTP2_HEADERS)
        (from_guest ? http2_stream_request_head : http2_stream_answer_head)(stream, has_ended);
    if (has_ended)
        (from_guest ? http2_stream_request_end : http2_stream_answer_end)(stream);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t length, void *context)
{
    (void)flags;
    const struct http2 *http = context;
    struct http2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    nghttp2_session_consume_connection(session, length);
    if (stream && session == http->guest)
        http2_stream_request_data(stream, data, length);
    else if (stream)
        http2_stream_answer_data(stream, data, length);
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    const struct http2 *http = context;
    struct http2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
    if (stream && session == http->guest)
        http2_stream_guest_closed(stream);
    else if (stream)
        http2_stream_server_closed(stream, code);
    return 0;
}

static void start_session(nghttp2_session *session, nghttp2_settings_entry own, uint32_t window)
{
    const nghttp2_settings_entry settings[] = {
        own,
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, HEAD_SIZE_LIMIT},
    };
    nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, CONNECTION_WINDOW);
}

static void *open_http2(struct link *link)
{
    struct http2 *http = memory_new(sizeof(*http));
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    if (nghttp2_session_callbacks_new(&callbacks) < 0 || nghttp2_option_new(&options) < 0)
        abort();
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_request);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_field);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_max_send_header_block_length(options, (size_t)2 * HEAD_SIZE_LIMIT);
    http->link = link;
    if (nghttp2_session_server_new2(&http->guest, callbacks, http, options) < 0 ||
        nghttp2_session_client_new2(&http->server, callbacks, http, options) < 0)
        abort();
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    start_session(http->guest,
                  (nghttp2_settings_entry){NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAM_LIMIT},
                  GUEST_WINDOW);
    start_session(http->server, (nghttp2_settings_entry){NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                  SERVER_WINDOW);
    return http;
}

static bool receive(nghttp2_session *session, struct buffer *input)
{
    const ssize_t used =
        nghttp2_session_mem_recv(session, (const uint8_t *)buffer_text(input), input->length);
    buffer_drop(input, input->length);
    return used >= 0;
}

/* Gives whether it had anything to send. */
static bool send_to(nghttp2_session *session, struct link_peer *peer)
{
    const size_t before = peer->output.length;
    const uint8_t *data;
    ssize_t length;
    while (link_has_room(peer) && (length = nghttp2_session_mem_send(session, &data)) > 0)
        buffer_add(&peer->output, data, (size_t)length);
    return peer->output.length > before;
}

static bool has_ended(nghttp2_session *session)
{
    return !nghttp2_session_want_read(session) && !nghttp2_session_want_write(session);
}

/* Answers that have come whole still reach the guest. */
static void lose_server(struct http2 *http)
{
    nghttp2_session_del(http->server);
    http->server = NULL;
    for (struct http2_stream *stream = LIST_FIRST(&http->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, sibling);
        if (stream->server_id)
            http2_stream_server_closed(stream, NGHTTP2_INTERNAL_ERROR);
    }
    begin_closing(http);
}

static void hear_server(struct http2 *http)
{
    struct link_peer *server = &http->link->server;
    if (!http->server)
        buffer_drop(&server->input, server->input.length);
    else if (!receive(http->server, &server->input) || server->ended || has_ended(http->server))
        lose_server(http);
}

static void advance(void *state)
{
    struct http2 *http = state;
    struct link *link = http->link;
    link->aborted = !receive(http->guest, &link->guest.input);
    /* Sending to one peer makes room in a window of the other. */
    for (bool sent = !link->aborted; sent;) {
        if (!link->failure)
            hear_server(http);
        sent = send_to(http->guest, &link->guest);
        if (http->server && !link->failure)
            sent |= send_to(http->server, &link->server);
    }
    link->is_over = link->aborted || link->guest.ended || has_ended(http->guest);
}

static void close_http2(void *state)
{
    struct http2 *http = state;
    nghttp2_session_del(http->guest);
    nghttp2_session_del(http->server);
    for (struct http2_stream *stream = LIST_FIRST(&http->streams), *next; stream; stream = next) {
        next = LIST_NEXT(stream, sibling);
        http2_stream_free(stream);
    }
    free(http);
}

const struct link_protocol link_http2 = {open_http2, advance, close_http2};
