/* Follows a stream of HTTP/1 requests or replies, a piece at a time, without changing it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/http/http_library.h"

enum http_piece {
    HTTP_PARTIAL_HEAD, /* the bytes were added to `head` */
    HTTP_WHOLE_HEAD,   /* likewise, and the fields below are set */
    HTTP_BODY,         /* the bytes belong to the body, framing included */
    HTTP_NOT_HTTP,     /* no bytes were taken; `head` has what came before them */
};

/* A zeroed struct is ready for a request. */
struct http_reader {
    struct buffer head, url, host;
    const char *method;
    unsigned host_count;
    bool upgrade;     /* the client asks to leave HTTP */
    bool keeps_alive; /* the connection may carry another request */
    bool complete;    /* the request has ended; free the reader before the next */
    bool keep_body;
    struct buffer body; /* decoded, if `keep_body` */

    bool reads_replies; /* if so, set it before the first byte; these are then filled too */
    unsigned status;
    bool chunked;
    uint64_t content_length; /* 0 or the largest number, if the head gives none */

    http_library_parser parser;
    struct buffer field;
    bool in_value, head_done;
};

/* Takes bytes up to the next boundary, and says how many in `used`. */
enum http_piece http_reader_feed(struct http_reader *reader, const char *data, size_t length,
                                 size_t *used);
/* Writes the whole head again, for another body of that length. */
void http_reader_put_head(const struct http_reader *reader, size_t body_length,
                          struct buffer *output);
/* Writes the whole head again, with another type for the same body. */
void http_reader_put_typed_head(const struct http_reader *reader, const char *content_type,
                                struct buffer *output);
void http_reader_free(struct http_reader *reader);
