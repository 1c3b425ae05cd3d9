#include "egress/broker/http/http1_reader.h"

#include <string.h>

#include "common/text.h"

enum {
    /* What a callback tells the library. */
    GO_ON = 0,
    NO_BODY = 1,
    FAIL = -1,

    STATUS_NO_CONTENT = 204,
    STATUS_NOT_MODIFIED = 304,
};

static int gather(struct buffer *buffer, const char *at, size_t length)
{
    buffer_add(buffer, at, length);
    return buffer->length > HEAD_SIZE_LIMIT ? FAIL : GO_ON;
}

static bool end_field(struct http1_reader *reader)
{
    if (!reader->name.length)
        return true;
    struct head *head = reader->has_head ? &reader->trailers : &reader->head;
    const bool added = head_add(head, reader->name.data, reader->name.length,
                                buffer_text(&reader->value), reader->value.length);
    buffer_drop(&reader->name, reader->name.length);
    buffer_drop(&reader->value, reader->value.length);
    reader->in_value = false;
    return added;
}

static int on_target(http_library_parser *parser, const char *at, size_t length)
{
    struct http1_reader *reader = parser->data;
    return gather(&reader->target, at, length);
}

static int on_reason(http_library_parser *parser, const char *at, size_t length)
{
    struct http1_reader *reader = parser->data;
    return gather(&reader->reason, at, length);
}

static int on_name(http_library_parser *parser, const char *at, size_t length)
{
    struct http1_reader *reader = parser->data;
    if (reader->in_value && !end_field(reader))
        return FAIL;
    return gather(&reader->name, at, length);
}

static int on_value(http_library_parser *parser, const char *at, size_t length)
{
    struct http1_reader *reader = parser->data;
    reader->in_value = true;
    return gather(&reader->value, at, length);
}

/* The libraries accept more than this, and differ in what. */
static bool read_framing(struct http1_reader *reader)
{
    const size_t codings = head_count(&reader->head, "transfer-encoding");
    const size_t lengths = head_count(&reader->head, "content-length");
    const bool library_sees_chunks = reader->parser.flags & F_CHUNKED;
    if (codings + lengths > 1 || library_sees_chunks != (codings > 0))
        return false;
    if (codings) {
        reader->framing = HTTP1_CHUNKS;
        return !reader->is_old &&
               strcasecmp(head_value(&reader->head, "transfer-encoding"), "chunked") == 0;
    }
    if (!lengths)
        return true;
    uint64_t length;
    reader->framing = HTTP1_LENGTH;
    if (!text_to_number(head_value(&reader->head, "content-length"), INT64_MAX, &length))
        return false;
    return length == reader->parser.content_length;
}

static int on_head(http_library_parser *parser)
{
    struct http1_reader *reader = parser->data;
    reader->is_old = parser->http_minor == 0;
    if (parser->http_major != 1 || !end_field(reader) || !read_framing(reader))
        return FAIL;
    if (strlen(buffer_text(&reader->target)) != reader->target.length)
        return FAIL;
    reader->has_head = true;
    reader->keeps_alive = http_library_keeps_alive(parser);
    if (!reader->reads_response) {
        reader->head.method = text_copy(http_library_method(parser));
        reader->head.target = buffer_take(&reader->target);
        return GO_ON;
    }
    const unsigned status = parser->status_code;
    reader->head.status = status;
    reader->expects_no_body |=
        status < 200 || status == STATUS_NO_CONTENT || status == STATUS_NOT_MODIFIED;
    return reader->expects_no_body ? NO_BODY : GO_ON;
}

static int on_body(http_library_parser *parser, const char *at, size_t length)
{
    struct http1_reader *reader = parser->data;
    buffer_add(&reader->body, at, length);
    return GO_ON;
}

static int on_complete(http_library_parser *parser)
{
    struct http1_reader *reader = parser->data;
    if (!end_field(reader))
        return FAIL;
    reader->is_complete = true;
    reader->keeps_alive = http_library_keeps_alive(parser);
    return http_library_pause(parser);
}

static const http_library_settings settings = {
    .on_url = on_target,
    .on_status = on_reason,
    .on_header_field = on_name,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_complete,
};

bool http1_reader_take(struct http1_reader *reader, struct buffer *input)
{
    if (reader->is_complete || !input->length)
        return true;
    if (!reader->parser.data) {
        http_library_start(&reader->parser, &settings, reader->reads_response);
        reader->parser.data = reader;
    }
    size_t used;
    if (!http_library_parse(&reader->parser, &settings, input->data, input->length, &used))
        return false;
    buffer_drop(input, used);
    return true;
}

void http1_reader_free(struct http1_reader *reader)
{
    head_free(&reader->head);
    head_free(&reader->trailers);
    buffer_free(&reader->reason);
    buffer_free(&reader->body);
    buffer_free(&reader->target);
    buffer_free(&reader->name);
    buffer_free(&reader->value);
    *reader = (struct http1_reader){0};
}
