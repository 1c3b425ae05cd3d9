/* The calls of grpc.h, once they have begun. */
#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "guest/builder/wire/event.h"
#include "guest/builder/wire/grpc_state.h"
#include "guest/builder/wire/percent.h"

enum {
    PREFIX_SIZE = 5, /* a flag for compression, and the length */
    MESSAGE_LIMIT = 16 << 20,
};

void grpc_close_at(struct grpc_call **place)
{
    struct grpc_call *call = *place;
    if (!call)
        return;
    struct grpc_connection *connection = call->connection;
    pthread_mutex_lock(&connection->lock);
    if (!call->closed && !call->status)
        nghttp2_submit_rst_stream(connection->session, 0, call->id, NGHTTP2_CANCEL);
    struct grpc_call **link = &connection->calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    pthread_mutex_unlock(&connection->lock);
    event_raise(connection->wake);
    json_decref(call->headers);
    buffer_free(&call->incoming);
    buffer_free(&call->outgoing);
    close(call->ended);
    free(call->status);
    free(call->message);
    free(call);
    *place = NULL;
    grpc_connection_release(connection);
}

static void resume(const struct grpc_call *call)
{
    nghttp2_session_resume_data(call->connection->session, call->id);
    event_raise(call->connection->wake);
}

static void await_change(const struct grpc_call *call)
{
    pthread_cond_wait(&call->connection->changed, &call->connection->lock);
}

void grpc_finish(struct grpc_call *call, enum grpc_status status, const char *message)
{
    pthread_mutex_lock(&call->connection->lock);
    call->status = text_format("%d", (int)status);
    call->message = percent_encode(message);
    call->sending_done = true;
    resume(call);
    while (!call->flushed && !call->closed)
        await_change(call);
    pthread_mutex_unlock(&call->connection->lock);
    grpc_close_at(&call);
}

const char *grpc_header(const struct grpc_call *call, const char *name)
{
    const char *value = json_string_value(json_object_get(call->headers, name));
    return value ? value : "";
}

static enum grpc_status verdict(const struct grpc_call *call)
{
    uint64_t status;
    if (!call->peer_done)
        return GRPC_CANCELLED;
    if (call->connection->handler)
        return GRPC_OK;
    if (!text_to_number(grpc_header(call, "grpc-status"), 99, &status))
        return GRPC_UNKNOWN;
    return (enum grpc_status)status;
}

static int explain_end(const struct grpc_call *call, struct error *error)
{
    AUTO_FREE char *message = percent_decode(grpc_header(call, "grpc-message"));
    if (*message)
        return error_fail(error, "%s", message);
    return error_set(error, ERROR_CANCELLED, "the client has gone");
}

int grpc_send(struct grpc_call *call, const struct buffer *message, struct error *error)
{
    const uint32_t length = htonl((uint32_t)message->length);
    pthread_mutex_lock(&call->connection->lock);
    while (call->outgoing.length > GRPC_WINDOW && !call->closed)
        await_change(call);
    const int result = call->closed ? explain_end(call, error) : 0;
    if (result == 0) {
        buffer_add(&call->outgoing, "", 1);
        buffer_add(&call->outgoing, &length, sizeof(length));
        buffer_add(&call->outgoing, buffer_text(message), message->length);
        resume(call);
    }
    pthread_mutex_unlock(&call->connection->lock);
    return result;
}

void grpc_end_sending(struct grpc_call *call)
{
    pthread_mutex_lock(&call->connection->lock);
    call->sending_done = !call->connection->handler;
    resume(call);
    pthread_mutex_unlock(&call->connection->lock);
}

static int take_message(struct grpc_call *call, struct buffer *message, struct error *error)
{
    for (struct buffer *incoming = &call->incoming;; await_change(call)) {
        uint32_t length = 0;
        if (incoming->length >= PREFIX_SIZE) {
            memcpy(&length, incoming->data + 1, sizeof(length));
            length = ntohl(length);
            if (incoming->data[0] != 0 || length > MESSAGE_LIMIT)
                return error_set(error, ERROR_PROTOCOL, "a message is compressed or too large");
        }
        if (incoming->length >= (size_t)PREFIX_SIZE + length) {
            buffer_add(message, incoming->data + PREFIX_SIZE, length);
            buffer_drop(incoming, (size_t)PREFIX_SIZE + length);
            if (!protobuf_is_whole(protobuf_view(message)))
                return error_set(error, ERROR_PROTOCOL, "a message is not valid protobuf");
            return 1;
        }
        if (call->peer_done || call->closed)
            return verdict(call) == GRPC_OK && incoming->length == 0 ? 0 : explain_end(call, error);
        if (call->unacknowledged > 0) {
            nghttp2_session_consume_stream(call->connection->session, call->id,
                                           call->unacknowledged);
            call->unacknowledged = 0;
            event_raise(call->connection->wake);
        }
    }
}

int grpc_receive(struct grpc_call *call, struct buffer *message, struct error *error)
{
    buffer_drop(message, message->length);
    pthread_mutex_lock(&call->connection->lock);
    const int result = take_message(call, message, error);
    pthread_mutex_unlock(&call->connection->lock);
    return result;
}

enum grpc_status grpc_status_of(struct grpc_call *call)
{
    pthread_mutex_lock(&call->connection->lock);
    const enum grpc_status status = verdict(call);
    pthread_mutex_unlock(&call->connection->lock);
    return status;
}

int grpc_ended(const struct grpc_call *call)
{
    return call->ended;
}
