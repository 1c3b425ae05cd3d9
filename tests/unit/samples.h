/* Well-formed messages that several tests start from. */
#pragma once

/* A ClientHello for LETTER.test, split over two records in the middle of the name. */
#define TLS_HELLO_FOR(letter)                                                                      \
    "\x16\x03\x01\x00\x3b\x01\x00\x00\x3a\x03\x03"                                                 \
    "0123456789abcdef0123456789abcdef"                                                             \
    "\x00\x00\x02\x13\x01\x01\x00\x00\x0f\x00\x00\x00\x0b\x00\x09\x00\x00\x06" letter              \
    ".t\x16\x03\x01\x00\x03"                                                                       \
    "est"
#define TLS_HELLO TLS_HELLO_FOR("a")

#define DNS_QUERY                                                                                  \
    "\x12\x34\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x01"                                         \
    "A\x04test\x00\x00\x01\x00\x01"

#define HTTP_REQUESTS                                                                              \
    "POST / HTTP/1.1\r\nHost: a.test\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n"    \
    "GET /x HTTP/1.1\r\nhost: A.test:80\r\n\r\n"

/* What a builder sends on a build's session before its first frame, and a call that is permitted.
 */
#define SESSION_OPENING                                                                            \
    "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"              \
    "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
#define SESSION_CALL                                                                               \
    "\0\0\x1d\1\4\0\0\0\1"                                                                         \
    "\x44\x1b/moby.upload.v1.Upload/Pull"
