/* Reads what a client asks for at the start of a TLS connection, however its records are split. */
#pragma once

#include "common/buffer.h"
#include "common/net/endpoint.h"

enum {
    CLIENT_HELLO_FIRST_BYTE = 22,
    CLIENT_HELLO_TELLING_BYTES = 6, /* so many tell a hello from another protocol */
};

enum client_hello_result {
    CLIENT_HELLO_PARTIAL,
    CLIENT_HELLO_NAMED,
    CLIENT_HELLO_NAMELESS,
    CLIENT_HELLO_MALFORMED,
};

struct client_hello {
    char name[HOST_NAME_SIZE];
    bool offers_http1, offers_http2;
};

/* In both, `input` is all that the client has sent so far. */
bool client_hello_may_begin(const struct buffer *input);
enum client_hello_result client_hello_read(const struct buffer *input, struct client_hello *hello);
