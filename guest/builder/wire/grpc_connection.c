/* The connections of grpc.h, and how calls begin on them. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "guest/builder/wire/event.h"
#include "guest/builder/wire/grpc_state.h"
#include "guest/builder/wire/threads.h"

enum {
    CALL_LIMIT = 1000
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

/* A request's headers gather here until they are whole. No other frame can come between them. */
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
    nghttp2_option_set_max_send_header_block_length(option, GRPC_WINDOW);
    if (handler)
        nghttp2_session_server_new2(&connection->session, callbacks, connection, option);
    else
        nghttp2_session_client_new2(&connection->session, callbacks, connection, option);
    nghttp2_option_del(option);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, GRPC_WINDOW},
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, CALL_LIMIT},
    };
    nghttp2_submit_settings(connection->session, 0, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(connection->session, 0, 0, 16 * GRPC_WINDOW);
    return connection;
}

/* Gives nghttp2 what has been read, and takes what it has to send. */
static bool exchange(struct grpc_connection *connection, struct bytes input, struct buffer *output)
{
    nghttp2_session *session = connection->session;
    pthread_mutex_lock(&connection->lock);
    ssize_t count = nghttp2_session_mem_recv(session, (const uint8_t *)input.data, input.length);
    while (count >= 0 && output->length < GRPC_WINDOW) {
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
