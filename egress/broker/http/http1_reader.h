/* Takes one HTTP/1 message apart, with the HTTP library. Nothing of its framing is kept. */
#pragma once

#include "common/buffer.h"
#include "common/http/http_library.h"
#include "egress/broker/head.h"

enum http1_framing {
    HTTP1_NO_LENGTH, /* a request then has no body, and a response ends with the connection */
    HTTP1_LENGTH,
    HTTP1_CHUNKS,
};

/* A zeroed struct is ready for a request. */
struct http1_reader {
    bool reads_response, expects_no_body; /* set these before the first byte */

    bool has_head, is_complete;
    struct head head, trailers;
    struct buffer reason; /* of a response */
    enum http1_framing framing;
    bool is_old; /* it is HTTP/1.0 */
    bool keeps_alive;
    struct buffer body; /* for the owner to empty */

    http_library_parser parser;
    struct buffer target, name, value;
    bool in_value;
};

/* Takes bytes up to the message's end. Gives false if they are not HTTP, or are ambiguous. */
bool http1_reader_take(struct http1_reader *reader, struct buffer *input);
/* Leaves it zeroed. */
void http1_reader_free(struct http1_reader *reader);
