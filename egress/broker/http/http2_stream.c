#include "egress/broker/http/http2_stream.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/text.h"
#include "common/units.h"

/* For all of a VM's streams together. A guest that leaves more unread loses a stream. */
#define UNREAD_LIMIT (256 * MIB)

enum {
    PSEUDO_FIELD_LIMIT = 4
};

static size_t all_unread;

/* Fields as nghttp2 takes them. They borrow their texts, which nghttp2 copies. */
struct field_vector {
    nghttp2_nv items[PSEUDO_FIELD_LIMIT + HEAD_FIELD_LIMIT];
    size_t count;
};

static void add_field(struct field_vector *vector, const char *name, const char *value,
                      bool is_secret)
{
    if (vector->count < COUNT_OF(vector->items))
        vector->items[vector->count++] =
            (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value),
                         is_secret ? NGHTTP2_NV_FLAG_NO_INDEX : NGHTTP2_NV_FLAG_NONE};
}

static void add_fields(struct field_vector *vector, const struct head *head)
{
    for (size_t i = 0; i < head->count; i++)
        if (!text_equal(head->fields[i].name, "host"))
            add_field(vector, head->fields[i].name, head->fields[i].value,
                      head->fields[i].is_secret);
}

static size_t move_bytes(struct buffer *from, uint8_t *into, size_t room)
{
    const size_t length = MIN(from->length, room);
    memcpy(into, buffer_text(from), length);
    buffer_drop(from, length);
    return length;
}

static void confirm_upload(const struct http2_stream *stream, size_t length)
{
    all_unread -= length;
    if (stream->guest_id)
        nghttp2_session_consume_stream(stream->http->guest, stream->guest_id, length);
}

static void drop_upload(struct http2_stream *stream)
{
    confirm_upload(stream, stream->upload.length);
    buffer_free(&stream->upload);
}

static void confirm_answer(struct http2_stream *stream, size_t length)
{
    all_unread -= length;
    stream->unconfirmed -= length;
    if (stream->server_id)
        nghttp2_session_consume_stream(stream->http->server, stream->server_id, length);
}

static void reset(nghttp2_session *session, int32_t id, uint32_t code)
{
    if (id)
        nghttp2_submit_rst_stream(session, NGHTTP2_FLAG_NONE, id, code);
}

static void count_unread(const struct http2_stream *stream, size_t length)
{
    all_unread += length;
    if (all_unread > UNREAD_LIMIT)
        reset(stream->http->guest, stream->guest_id, NGHTTP2_ENHANCE_YOUR_CALM);
}

static ssize_t provide_upload(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
                              uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)session, (void)id, (void)context;
    struct http2_stream *stream = source->ptr;
    const size_t length = move_bytes(&stream->upload, into, room);
    confirm_upload(stream, length);
    if (stream->upload_ended && !stream->upload.length)
        *flags |= NGHTTP2_DATA_FLAG_EOF;
    else if (!length)
        return NGHTTP2_ERR_DEFERRED;
    return (ssize_t)length;
}

static ssize_t provide_answer(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
                              uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)context;
    struct http2_stream *stream = source->ptr;
    struct response *response = &stream->response;
    if (!response_advance(response))
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const size_t length = move_bytes(&response->ready, into, room);
    /* What is left without any being ready is part of a message that must come whole. */
    const size_t waiting = length ? response->received.length : 0;
    confirm_answer(stream, stream->unconfirmed - MIN(waiting, stream->unconfirmed));
    if (!response->is_done || response->ready.length)
        return length ? (ssize_t)length : NGHTTP2_ERR_DEFERRED;

    *flags |= NGHTTP2_DATA_FLAG_EOF;
    if (stream->has_trailers) {
        struct field_vector vector = {0};
        add_fields(&vector, &stream->answer);
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_submit_trailer(session, id, vector.items, vector.count);
    }
    return (ssize_t)length;
}

static void send_answer_head(struct http2_stream *stream, bool has_body)
{
    nghttp2_session *guest = stream->http->guest;
    const nghttp2_data_provider provider = {.source.ptr = stream, .read_callback = provide_answer};
    AUTO_FREE char *status = text_format("%03u", stream->answer.status);
    struct field_vector vector = {0};
    add_field(&vector, ":status", status, false);
    add_fields(&vector, &stream->answer);
    stream->has_answer = stream->answer.status >= 200;
    if (stream->has_answer)
        nghttp2_submit_response(guest, stream->guest_id, vector.items, vector.count,
                                has_body ? &provider : NULL);
    else
        nghttp2_submit_headers(guest, NGHTTP2_FLAG_NONE, stream->guest_id, NULL, vector.items,
                               vector.count, NULL);
    head_free(&stream->answer);
}

static void refuse(struct http2_stream *stream, struct refusal *refusal)
{
    head_free(&stream->answer);
    response_free(&stream->response);
    refusal_make_head(refusal, &stream->answer);
    buffer_add_text(&stream->response.received, refusal->text);
    stream->response.received_all = true;
    send_answer_head(stream, !text_equal(stream->request.method, "HEAD"));
    refusal_free(refusal);
    reset(stream->http->server, stream->server_id, NGHTTP2_CANCEL);
}

static void send_request(struct http2_stream *stream)
{
    const struct head *request = &stream->request;
    const nghttp2_data_provider provider = {.source.ptr = stream, .read_callback = provide_upload};
    struct field_vector vector = {0};
    add_field(&vector, ":method", request->method, false);
    add_field(&vector, ":scheme", "https", false);
    add_field(&vector, ":authority", head_value(request, "host"), false);
    add_field(&vector, ":path", request->target, false);
    add_fields(&vector, request);
    const int32_t id =
        nghttp2_submit_request(stream->http->server, NULL, vector.items, vector.count,
                               stream->upload_ended ? NULL : &provider, stream);
    if (id > 0)
        stream->server_id = id;
    else
        reset(stream->http->guest, stream->guest_id, NGHTTP2_REFUSED_STREAM);
}

struct http2_stream *http2_stream_new(struct http2 *http, int32_t guest_id)
{
    struct http2_stream *stream = memory_new(sizeof(*stream));
    *stream = (struct http2_stream){.http = http, .guest_id = guest_id};
    LIST_INSERT_HEAD(&http->streams, stream, sibling);
    http->stream_count++;
    return stream;
}

void http2_stream_free(struct http2_stream *stream)
{
    LIST_REMOVE(stream, sibling);
    stream->http->stream_count--;
    all_unread -= stream->upload.length + stream->unconfirmed;
    head_free(&stream->request);
    head_free(&stream->answer);
    buffer_free(&stream->upload);
    response_free(&stream->response);
    free(stream);
}

/* nghttp2 has checked the pseudo-fields, and lets each come once. Trailers are left out. */
bool http2_stream_request_field(struct http2_stream *stream, const char *name, size_t name_length,
                                const char *value, size_t value_length)
{
    struct head *request = &stream->request;
    if (stream->has_request)
        return true;
    const bool is_host = text_equal(name, ":authority") || text_equal(name, "host");
    if (is_host && !text_equal(value, head_value(request, "host")))
        return head_add(request, "host", strlen("host"), value, value_length);
    if (text_equal(name, ":method"))
        request->method = text_slice(value, value_length);
    if (text_equal(name, ":path"))
        request->target = text_slice(value, value_length);
    return is_host || name[0] == ':' || head_add(request, name, name_length, value, value_length);
}

void http2_stream_request_head(struct http2_stream *stream, bool has_ended)
{
    if (stream->has_request)
        return;
    stream->has_request = true;
    stream->upload_ended = has_ended;
    if (!stream->request.target)
        stream->request.target = text_copy("");
    head_remove_hop_fields(&stream->request);
    struct refusal refusal = {0};
    if (stream->http->is_closing)
        reset(stream->http->guest, stream->guest_id, NGHTTP2_REFUSED_STREAM);
    else if (review_request(stream->http->link, &stream->request, &stream->response, &refusal))
        send_request(stream);
    else
        refuse(stream, &refusal);
}

void http2_stream_request_data(struct http2_stream *stream, const uint8_t *data, size_t length)
{
    buffer_add(&stream->upload, data, length);
    count_unread(stream, length);
    if (stream->server_id)
        nghttp2_session_resume_data(stream->http->server, stream->server_id);
    else
        drop_upload(stream);
}

void http2_stream_request_end(struct http2_stream *stream)
{
    stream->upload_ended = true;
    if (stream->server_id)
        nghttp2_session_resume_data(stream->http->server, stream->server_id);
}

void http2_stream_guest_closed(struct http2_stream *stream)
{
    stream->guest_id = 0;
    const bool is_finished = stream->upload_ended && stream->response.received_all;
    if (!stream->server_id)
        http2_stream_free(stream);
    else if (!is_finished)
        reset(stream->http->server, stream->server_id, NGHTTP2_CANCEL);
}

/* It is not, once yard has answered in its place or the guest has left. */
static bool server_is_heard(const struct http2_stream *stream)
{
    return stream->guest_id && !stream->response.received_all;
}

bool http2_stream_answer_field(struct http2_stream *stream, const char *name, size_t name_length,
                               const char *value, size_t value_length)
{
    if (!text_equal(name, ":status"))
        return head_add(&stream->answer, name, name_length, value, value_length);
    stream->answer.status = (unsigned)strtoul(value, NULL, 10);
    return true;
}

void http2_stream_answer_head(struct http2_stream *stream, bool has_ended)
{
    struct error error;
    if (!server_is_heard(stream))
        return;
    if (stream->has_answer) {
        response_redact_fields(&stream->response, &stream->answer);
        stream->has_trailers = true;
    } else if (stream->answer.status < 200) {
        response_redact_fields(&stream->response, &stream->answer);
        send_answer_head(stream, false);
    } else if (response_begin(&stream->response, &stream->answer, &error) == 0) {
        send_answer_head(stream, !has_ended);
    } else {
        struct refusal refusal = {0};
        refusal_set(&refusal, REFUSAL_BAD_SERVER, "%s", error.message);
        refuse(stream, &refusal);
    }
}

void http2_stream_answer_data(struct http2_stream *stream, const uint8_t *data, size_t length)
{
    if (!server_is_heard(stream))
        return;
    buffer_add(&stream->response.received, data, length);
    stream->unconfirmed += length;
    count_unread(stream, length);
    nghttp2_session_resume_data(stream->http->guest, stream->guest_id);
}

void http2_stream_answer_end(struct http2_stream *stream)
{
    stream->response.received_all = true;
    if (stream->guest_id)
        nghttp2_session_resume_data(stream->http->guest, stream->guest_id);
}

void http2_stream_server_closed(struct http2_stream *stream, uint32_t code)
{
    stream->server_id = 0;
    drop_upload(stream);
    if (!stream->guest_id)
        http2_stream_free(stream);
    else if (!stream->response.received_all)
        reset(stream->http->guest, stream->guest_id, code ? code : NGHTTP2_INTERNAL_ERROR);
}
