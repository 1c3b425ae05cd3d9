/*
 * One lock guards a connection, its nghttp2 session and all its calls, and one condition tells of
 * every change. A stream's window opens only as its messages are taken, which is the back-pressure.
 */
#pragma once

#include <nghttp2/nghttp2.h>
#include <pthread.h>

#include "guest/builder/wire/grpc.h"

enum {
    GRPC_WINDOW = 1 << 20
};

struct grpc_connection {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    int fd, wake;
    nghttp2_session *session;
    grpc_handler *handler;
    struct grpc_call *calls;
    unsigned holders;
    bool ended;
};

struct grpc_call {
    struct grpc_connection *connection;
    struct grpc_call *next;
    int32_t id;
    json_t *headers;
    struct buffer incoming, outgoing;
    size_t unacknowledged;
    bool peer_done, sending_done, flushed, closed;
    int ended;
    char *status, *message; /* the trailers that a server will send */
};
