/*
 * One lock guards a connection, its nghttp2 session and all its calls, and one condition tells of
 * every change. A stream's window opens only as its messages are taken, which is the back-pressure.
 */
#include "guest/builder/wire/grpc.h"

#include <arpa/inet.h>
#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/text.h"
#include "guest/builder/wire/event.h"
#include "guest/builder/wire/percent.h"
#include "guest/builder/wire/threads.h"

enum {
    PREFIX_SIZE = 5, /* a flag for compression, and the length */
    WINDOW = 1 << 20,
    MESSAGE_LIMIT = 16 << 20,
    CALL_LIMIT = 1000,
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

static nghttp2_nv header(const char *name, const char *value)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static struct grpc_call *find(const struct grpc_connection *connection, int32_t id)
{
    struct grpc_call *call = connection->calls;
    while (call && call->id != id)
        call = call->next;
    return call;
}

static struct grpc_call *add_call(struct grpc_connection *connection, int32_t id)
{
    struct grpc_call *call = memory_new(sizeof(*call));
    *call = (struct grpc_call){.connection = connection,
                               .next = connection->calls,
                               .id = id,
                               .headers = json_object(),
                               .ended = event_new()};
    connection->calls = call;
    connection->holders++;
    return call;
}

static void mark_closed(struct grpc_call *call)
{
    call->closed = true;
    event_raise(call->ended);
}

static ssize_t provide(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
                       uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)source;
    struct grpc_call *call = find(context, id);
    if (!call)
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    const size_t count = MIN(room, call->outgoing.length);
    if (count == 0 && !call->sending_done)
        return NGHTTP2_ERR_DEFERRED;
    memcpy(into, buffer_text(&call->outgoing), count);
    buffer_drop(&call->outgoing, count);
    if (call->outgoing.length > 0 || !call->sending_done)
        return (ssize_t)count;
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    call->flushed = true;
    if (call->status) {
        const nghttp2_nv trailers[] = {header("grpc-status", call->status),
                                       header("grpc-message", call->message)};
        *flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
        nghttp2_submit_trailer(session, id, trailers, COUNT_OF(trailers));
    }
    return (ssize_t)count;
}

static const nghttp2_data_provider provider = {.read_callback = provide};

static void serve(void *context)
{
    struct grpc_call *call = context;
    call->connection->handler(call);
}

/* A request's headers gather here until they are whole, since frames of others cannot come between.
 */
static _Thread_local json_t *arriving;

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
                     void *context)
{
    (void)session, (void)name_length, (void)flags;
    const struct grpc_connection *connection = context;
    const struct grpc_call *call = find(connection, frame->hd.stream_id);
    json_t *headers = call && !connection->handler ? call->headers : NULL;
    if (frame->headers.cat == NGHTTP2_HCAT_REQUEST)
        headers = arriving;
    json_object_set_new_nocheck(headers, (const char *)name,
                                json_stringn_nocheck((const char *)value, value_length));
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    const int32_t id = frame->hd.stream_id;
    if (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA)
        return 0;
    struct grpc_call *call = find(context, id);
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        const nghttp2_nv head[] = {header(":status", "200"),
                                   header("content-type", "application/grpc")};
        call = add_call(context, id);
        json_object_update(call->headers, arriving);
        json_object_clear(arriving);
        nghttp2_submit_response(session, id, head, COUNT_OF(head), &provider);
        if (!threads_start(serve, call))
            return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    if (call && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        call->peer_done = true;
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t length, void *context)
{
    (void)flags;
    struct grpc_call *call = find(context, id);
    nghttp2_session_consume_connection(session, length);
    if (call) {
        buffer_add(&call->incoming, data, length);
        call->unacknowledged += length;
    }
    return 0;
}

static int on_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    (void)session, (void)code;
    struct grpc_call *call = find(context, id);
    if (call)
        mark_closed(call);
    return 0;
}

struct grpc_connection *grpc_connection_new(int fd, grpc_handler *handler)
{
    struct grpc_connection *connection = memory_new(sizeof(*connection));
    *connection = (struct grpc_connection){.lock = PTHREAD_MUTEX_INITIALIZER,
                                           .changed = PTHREAD_COND_INITIALIZER,
                                           .fd = fd,
                                           .wake = event_new(),
                                           .handler = handler,
                                           .holders = 1};
    nghttp2_session_callbacks *callbacks;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_close);
    nghttp2_option *option;
    nghttp2_option_new(&option);
    nghttp2_option_set_no_auto_window_update(option, 1);
    /* Each line of a .dockerignore becomes a header. */
    nghttp2_option_set_max_send_header_block_length(option, WINDOW);
    if (handler)
        nghttp2_session_server_new2(&connection->session, callbacks, connection, option);
    else
        nghttp2_session_client_new2(&connection->session, callbacks, connection, option);
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW},
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, CALL_LIMIT},
    };
    nghttp2_submit_settings(connection->session, 0, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(connection->session, 0, 0, 16 * WINDOW);
    return connection;
}

/* Gives nghttp2 what has been read, and takes what it has to send. */
static bool exchange(struct grpc_connection *connection, struct bytes input, struct buffer *output)
{
    nghttp2_session *session = connection->session;
    pthread_mutex_lock(&connection->lock);
    ssize_t count = nghttp2_session_mem_recv(session, (const uint8_t *)input.data, input.length);
    while (count >= 0 && output->length < WINDOW) {
        const uint8_t *data;
        count = nghttp2_session_mem_send(session, &data);
        if (count <= 0)
            break;
        buffer_add(output, data, (size_t)count);
    }
    const bool wanted = nghttp2_session_want_read(session) || output->length > 0;
    pthread_cond_broadcast(&connection->changed);
    pthread_mutex_unlock(&connection->lock);
    return count >= 0 && wanted;
}

static void move_bytes(struct grpc_connection *connection)
{
    AUTO_BUFFER struct buffer output = {0};
    char block[65536];
    struct bytes input = {block, 0};
    while (exchange(connection, input, &output)) {
        struct pollfd watched[] = {
            {.fd = connection->fd, .events = output.length > 0 ? POLLIN | POLLOUT : POLLIN},
            {.fd = connection->wake, .events = POLLIN},
        };
        eventfd_t ignored;
        poll(watched, COUNT_OF(watched), -1);
        if (watched[1].revents)
            eventfd_read(connection->wake, &ignored);
        if (watched[0].revents & POLLOUT) {
            const ssize_t sent =
                send(connection->fd, output.data, output.length, MSG_DONTWAIT | MSG_NOSIGNAL);
            if (sent < 0 && errno != EAGAIN)
                return;
            buffer_drop(&output, (size_t)MAX(sent, 0));
        }
        const ssize_t count = recv(connection->fd, block, sizeof(block), MSG_DONTWAIT);
        if (count == 0 || (count < 0 && errno != EAGAIN))
            return;
        input.length = (size_t)MAX(count, 0);
    }
}

void grpc_connection_run(struct grpc_connection *connection)
{
    arriving = json_object();
    move_bytes(connection);
    json_decref(arriving);
    shutdown(connection->fd, SHUT_RDWR);
    pthread_mutex_lock(&connection->lock);
    connection->ended = true;
    for (struct grpc_call *call = connection->calls; call; call = call->next)
        mark_closed(call);
    pthread_cond_broadcast(&connection->changed);
    pthread_mutex_unlock(&connection->lock);
}

struct grpc_connection *grpc_connection_hold(struct grpc_connection *connection)
{
    pthread_mutex_lock(&connection->lock);
    connection->holders++;
    pthread_mutex_unlock(&connection->lock);
    return connection;
}

void grpc_connection_release(struct grpc_connection *connection)
{
    pthread_mutex_lock(&connection->lock);
    const bool last = --connection->holders == 0;
    pthread_mutex_unlock(&connection->lock);
    if (!last)
        return;
    nghttp2_session_del(connection->session);
    close(connection->fd);
    close(connection->wake);
    free(connection);
}

struct grpc_call *grpc_open(struct grpc_connection *connection, const char *method,
                            const struct text_list *headers)
{
    const nghttp2_nv fixed[] = {
        header(":method", "POST"), header(":scheme", "http"),
        header(":path", method),   header(":authority", "localhost"),
        header("te", "trailers"),  header("content-type", "application/grpc"),
    };
    const size_t extra = headers ? headers->count / 2 : 0;
    AUTO_FREE nghttp2_nv *all = memory_resize(NULL, COUNT_OF(fixed) + extra, sizeof(*all));
    memcpy(all, fixed, sizeof(fixed));
    for (size_t i = 0; i < extra; i++)
        all[COUNT_OF(fixed) + i] = header(headers->items[2 * i], headers->items[2 * i + 1]);

    pthread_mutex_lock(&connection->lock);
    const int32_t id = nghttp2_submit_request(connection->session, NULL, all,
                                              COUNT_OF(fixed) + extra, &provider, NULL);
    struct grpc_call *call = add_call(connection, id);
    if (id < 0 || connection->ended)
        mark_closed(call);
    pthread_mutex_unlock(&connection->lock);
    event_raise(connection->wake);
    return call;
}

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
    while (call->outgoing.length > WINDOW && !call->closed)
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
    call->sending_done = true;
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
