/*
 * gRPC over one socket, as a server or as a client. One thread runs the connection. Calls are used
 * from other threads, and block until they can go on or the connection has ended.
 */
#pragma once

#include "common/error.h"
#include "common/text_list.h"
#include "guest/builder/wire/protobuf.h"

#define AUTO_CALL __attribute__((cleanup(grpc_close_at)))

enum grpc_status {
    GRPC_OK = 0,
    GRPC_CANCELLED = 1,
    GRPC_UNKNOWN = 2,
    GRPC_NOT_FOUND = 5,
    GRPC_UNIMPLEMENTED = 12,
};

struct grpc_connection;
struct grpc_call;

/* Runs on a thread of its own for each call that arrives, and must end with grpc_finish. */
typedef void grpc_handler(struct grpc_call *call);

/* Takes the descriptor. Without a handler this end is the client. */
struct grpc_connection *grpc_connection_new(int fd, grpc_handler *handler);
/* Moves bytes until the connection ends. */
void grpc_connection_run(struct grpc_connection *connection);
struct grpc_connection *grpc_connection_hold(struct grpc_connection *connection);
void grpc_connection_release(struct grpc_connection *connection);

/* `headers`, which may be NULL, holds names and values in turn. A failure shows on first use. */
struct grpc_call *grpc_open(struct grpc_connection *connection, const char *method,
                            const struct text_list *headers);
/* Frees the call, and cancels it if it has not ended. */
void grpc_close_at(struct grpc_call **place);
/* Answers a call that arrived, and frees it. */
void grpc_finish(struct grpc_call *call, enum grpc_status status, const char *message);

int grpc_send(struct grpc_call *call, const struct buffer *message, struct error *error);
/* Only a client can. A server's messages end with grpc_finish. */
void grpc_end_sending(struct grpc_call *call);
/* Replaces `message` with the next one. Gives 1, or 0 once the peer has ended without a failure. */
int grpc_receive(struct grpc_call *call, struct buffer *message, struct error *error);

/* A header of a call that arrived, or "". The method is ":path". */
const char *grpc_header(const struct grpc_call *call, const char *name);
/* The server's verdict, once grpc_receive has failed. */
enum grpc_status grpc_status_of(struct grpc_call *call);
/* An event that happens when the call is over or cancelled. The call owns it. */
int grpc_ended(const struct grpc_call *call);
