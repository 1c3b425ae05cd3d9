#include "common/http/http_message.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"

/* NULL if the field has another name. */
static const char *value_of(const char *field, const char *name)
{
    const size_t length = strlen(name);
    if (strncasecmp(field, name, length) != 0 || field[length] != ':')
        return NULL;
    const char *value = field + length + 1;
    return value + strspn(value, " \t");
}

void http_message_from_reader(struct http_message *message, const struct http_reader *reader)
{
    AUTO_FREE char *head = text_copy(buffer_text(&reader->head));
    char *rest = NULL;
    const char *line = strtok_r(head, "\r\n", &rest);
    http_message_set_first_line(message, "%s", line ? line : "");
    while ((line = strtok_r(NULL, "\r\n", &rest)))
        if (!value_of(line, "Content-Length") && !value_of(line, "Transfer-Encoding"))
            text_list_add(&message->fields, line);
    buffer_add(&message->body, buffer_text(&reader->body), reader->body.length);
}

void http_message_set_first_line(struct http_message *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_vformat(format, arguments);
    va_end(arguments);
    free(message->first_line);
    message->first_line = line;
}

void http_message_set_status(struct http_message *message, unsigned status)
{
    enum {
        FIRST_ERROR_STATUS = 400
    };
    http_message_set_first_line(message, "HTTP/1.1 %u %s", status,
                                status < FIRST_ERROR_STATUS ? "OK" : "Error");
}

const char *http_message_field(const struct http_message *message, const char *name)
{
    for (size_t i = 0; i < message->fields.count; i++) {
        const char *value = value_of(message->fields.items[i], name);
        if (value)
            return value;
    }
    return NULL;
}

void http_message_set_field(struct http_message *message, const char *name, const char *value)
{
    struct text_list fields = {0};
    for (size_t i = 0; i < message->fields.count; i++)
        if (!value_of(message->fields.items[i], name))
            text_list_add(&fields, message->fields.items[i]);
    if (value)
        text_list_add_format(&fields, "%s: %s", name, value);
    text_list_free(&message->fields);
    message->fields = fields;
}

void http_message_set_json(struct http_message *message, const json_t *body)
{
    AUTO_FREE char *text = json_dumps(body, JSON_COMPACT | JSON_ENCODE_ANY);
    buffer_free(&message->body);
    if (text)
        buffer_printf(&message->body, "%s\n", text);
    http_message_set_field(message, "Content-Type", "application/json");
}

void http_message_put(const struct http_message *message, struct buffer *output)
{
    buffer_printf(output, "%s\r\n", message->first_line);
    for (size_t i = 0; i < message->fields.count; i++)
        buffer_printf(output, "%s\r\n", message->fields.items[i]);
    buffer_printf(output, "Content-Length: %zu\r\n\r\n", message->body.length);
    buffer_add(output, buffer_text(&message->body), message->body.length);
}

void http_message_free(struct http_message *message)
{
    free(message->first_line);
    text_list_free(&message->fields);
    buffer_free(&message->body);
    *message = (struct http_message){0};
}
