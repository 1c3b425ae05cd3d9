/* A whole HTTP/1 request or reply, which can be changed and written again. */
#pragma once

#include "common/http/http_reader.h"
#include "common/text_list.h"

#define AUTO_HTTP_MESSAGE __attribute__((cleanup(http_message_free)))

/* A zeroed struct is empty. */
struct http_message {
    char *first_line;
    struct text_list fields; /* "Name: value", without those that frame the body */
    struct buffer body;
};

/* The reader must have kept the body. */
void http_message_from_reader(struct http_message *message, const struct http_reader *reader);
void http_message_set_first_line(struct http_message *message, const char *format, ...)
    PRINTF_LIKE(2, 3);
/* Makes it a reply. */
void http_message_set_status(struct http_message *message, unsigned status);
/* NULL if it has none. */
const char *http_message_field(const struct http_message *message, const char *name);
/* A `value` of NULL removes the field. It must be one line. */
void http_message_set_field(struct http_message *message, const char *name, const char *value);
void http_message_set_json(struct http_message *message, const json_t *body);
void http_message_put(const struct http_message *message, struct buffer *output);
void http_message_free(struct http_message *message);
