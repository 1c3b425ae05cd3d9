#include "common/http/http_reader.h"

#include <fnmatch.h>
#include <string.h>

#include "common/text.h"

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
    reader->keeps_alive = http_library_keeps_alive(parser);
    reader->status = parser->status_code;
    reader->chunked = parser->flags & F_CHUNKED;
    reader->content_length = parser->content_length;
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

static const http_library_settings settings = {
    .on_url = on_url,
    .on_header_field = on_field,
    .on_header_value = on_value,
    .on_headers_complete = on_head,
    .on_body = on_body,
    .on_message_complete = on_complete,
};

static bool parse(struct http_reader *reader, const char *data, size_t length, size_t *used)
{
    *used = 0;
    return !length || http_library_parse(&reader->parser, &settings, data, length, used);
}

/* The head goes in a line at a time, which shows exactly where it ends. */
static bool parse_head(struct http_reader *reader, const char *data, size_t length, size_t *used)
{
    const char *line_end = memchr(data, '\n', length);
    if (!line_end)
        return parse(reader, data, length, used);
    const size_t before = (size_t)(line_end - data);
    if (!parse(reader, data, before, used))
        return false;
    /* Servers take a line feed alone as a line's end, and llhttp does not. */
    const struct buffer *head = &reader->head;
    const bool has_return =
        before ? data[before - 1] == '\r' : head->length && head->data[head->length - 1] == '\r';
    const char *ending = has_return ? "\n" : "\r\n";
    const bool parsed = parse(reader, ending, strlen(ending), used);
    *used = before + 1;
    return parsed;
}

enum http_piece http_reader_feed(struct http_reader *reader, const char *data, size_t length,
                                 size_t *used)
{
    if (!reader->parser.data) {
        http_library_start(&reader->parser, &settings, reader->reads_replies);
        reader->parser.data = reader;
    }
    const bool in_head = !reader->head_done;
    const bool parsed = (in_head ? parse_head : parse)(reader, data, length, used);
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

/* Writes the head without its empty last line, and without the fields that match a pattern. */
static void put_fields_except(const struct http_reader *reader, const char *const *patterns,
                              struct buffer *output)
{
    AUTO_FREE char *head = text_copy(buffer_text(&reader->head));
    char *rest = NULL;
    for (char *line = strtok_r(head, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const char *const *pattern = patterns;
        while (*pattern && fnmatch(*pattern, line, FNM_CASEFOLD) != 0)
            pattern++;
        if (!*pattern)
            buffer_printf(output, "%s\r\n", line);
    }
}

void http_reader_put_head(const struct http_reader *reader, size_t body_length,
                          struct buffer *output)
{
    static const char *const framing[] = {"content-length:*", "transfer-encoding:*", NULL};
    put_fields_except(reader, framing, output);
    buffer_printf(output, "Content-Length: %zu\r\n\r\n", body_length);
}

void http_reader_put_typed_head(const struct http_reader *reader, const char *content_type,
                                struct buffer *output)
{
    static const char *const type[] = {"content-type:*", NULL};
    put_fields_except(reader, type, output);
    buffer_printf(output, "Content-Type: %s\r\n\r\n", content_type);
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
