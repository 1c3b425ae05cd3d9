#include "daemon/channel/http_reader.h"

#include <string.h>

enum {
    HEAD_LIMIT = 80 * 1024
};

static int on_url(http_library_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;
    buffer_add(&reader->url, at, length);
    return 0;
}

static int on_field(http_library_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;
    if (reader->in_value || reader->head_done)
        buffer_free(&reader->field);
    reader->in_value = false;
    buffer_add(&reader->field, at, length);
    return 0;
}

static int on_value(http_library_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;
    if (!reader->head_done && strcasecmp(buffer_text(&reader->field), "host") == 0) {
        reader->host_count += !reader->in_value;
        buffer_add(&reader->host, at, length);
    }
    reader->in_value = true;
    return 0;
}

static int on_head(http_library_parser *parser)
{
    struct http_reader *reader = parser->data;
    reader->head_done = true;
    reader->method = http_library_method(parser);
    reader->upgrade = parser->upgrade;
    return 0;
}

static int on_body(http_library_parser *parser, const char *at, size_t length)
{
    struct http_reader *reader = parser->data;
    if (reader->keep_body)
        buffer_add(&reader->body, at, length);
    return 0;
}

static int on_complete(http_library_parser *parser)
{
    struct http_reader *reader = parser->data;
    reader->complete = true;
    return http_library_pause(parser);
}

enum http_piece http_reader_feed(struct http_reader *reader, const char *data, size_t length,
                                 size_t *used)
{
    static const http_library_settings settings = {
        .on_url = on_url,
        .on_header_field = on_field,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_complete,
    };
    if (!reader->parser.data) {
        http_library_start(&reader->parser, &settings);
        reader->parser.data = reader;
    }
    /* The head goes in a line at a time, which shows exactly where it ends. */
    const bool in_head = !reader->head_done;
    const char *line_end = in_head ? memchr(data, '\n', length) : NULL;
    const size_t offered = line_end ? (size_t)(line_end - data) + 1 : length;
    const bool parsed = http_library_parse(&reader->parser, &settings, data, offered, used);
    if (!parsed || (in_head && reader->head.length > HEAD_LIMIT)) {
        reader->head_done = !in_head;
        *used = 0;
        return HTTP_NOT_HTTP;
    }
    if (!in_head)
        return HTTP_BODY;
    buffer_add(&reader->head, data, *used);
    return reader->head_done ? HTTP_WHOLE_HEAD : HTTP_PARTIAL_HEAD;
}

void http_reader_free(struct http_reader *reader)
{
    buffer_free(&reader->head);
    buffer_free(&reader->url);
    buffer_free(&reader->host);
    buffer_free(&reader->body);
    buffer_free(&reader->field);
    *reader = (struct http_reader){0};
}
