#include "daemon/control/request/client_connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/control.h"

enum {
    CLIENT_PATIENCE_SECONDS = 30
};

struct client_connection {
    int fd;
    int cancel_fd;
    atomic_bool cancelled;
    pthread_mutex_t sending;
    bool listening, hangup_cancels;

    /* These are the loop's while it listens. */
    struct buffer input;
    int watched_fd; /* a copy of `fd`, since a watch closes its own */
    struct watch *watch;
};

struct client_connection *client_connection_new(int fd)
{
    const struct timeval patience = {.tv_sec = CLIENT_PATIENCE_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    io_set_blocking(fd, true);
    struct client_connection *connection = memory_new(sizeof(*connection));
    connection->fd = fd;
    connection->cancel_fd = -1;
    pthread_mutex_init(&connection->sending, NULL);
    return connection;
}

void client_connection_free(struct client_connection *connection)
{
    client_connection_stop_listening(connection);
    memory_close_at(&connection->cancel_fd);
    pthread_mutex_destroy(&connection->sending);
    buffer_free(&connection->input);
    free(connection);
}

int client_connection_receive(struct client_connection *connection, json_t **message,
                              struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    int found;
    while ((found = control_take(&connection->input, message, error)) == 0) {
        const ssize_t count = io_read_some(connection->fd, &connection->input, NULL,
                                           CLIENT_PATIENCE_SECONDS * 1000, error);
        if (count <= 0)
            return error_set(error, ERROR_PROTOCOL,
                             "no whole request came; a request is one line that ends in a newline");
    }
    return found < 0 ? -1 : 0;
}

/* The socket does not block while the loop watches it, so the waiting is done here. */
static bool send_all(int fd, const char *data, size_t length)
{
    struct error ignored;
    while (length) {
        const ssize_t count = send(fd, data, length, 0);
        if (count > 0) {
            data += count;
            length -= (size_t)count;
            continue;
        }
        if (errno != EAGAIN && errno != EINTR)
            return false;
        if (task_wait(NULL, fd, POLLOUT, CLIENT_PATIENCE_SECONDS * 1000, &ignored) <= 0)
            return false;
    }
    return true;
}

void client_connection_send_lines(struct client_connection *connection, const struct buffer *lines)
{
    pthread_mutex_lock(&connection->sending);
    if (!send_all(connection->fd, lines->data, lines->length))
        shutdown(connection->fd, SHUT_RDWR);
    pthread_mutex_unlock(&connection->sending);
}

void client_connection_send(struct client_connection *connection, const json_t *message)
{
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, message);
    client_connection_send_lines(connection, &line);
}

static void cancel(struct client_connection *connection)
{
    atomic_store(&connection->cancelled, true);
    system_event_raise(connection->cancel_fd);
}

static void on_readable(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct client_connection *connection = context;
    char block[4096];
    const ssize_t count = recv(connection->watched_fd, block, sizeof(block), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count > 0) {
        buffer_add(&connection->input, block, (size_t)count);
        if (control_take_cancel(&connection->input))
            cancel(connection);
        return;
    }
    watch_pause(connection->watch);
    if (connection->hangup_cancels)
        cancel(connection);
}

static void start_watch(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct client_connection *connection = context;
    connection->watch = watch_new(connection->watched_fd, on_readable, connection);
}

int client_connection_listen(struct client_connection *connection, bool hangup_cancels,
                             struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    connection->cancel_fd = system_event_new();
    if (connection->cancel_fd < 0)
        return error_errno(error, "yardd cannot take another request");
    connection->watched_fd = fcntl(connection->fd, F_DUPFD_CLOEXEC, 0);
    if (connection->watched_fd < 0)
        return error_errno(error, "yardd cannot take another request");
    /* It may have come in one piece with the request. */
    if (control_take_cancel(&connection->input))
        cancel(connection);
    connection->hangup_cancels = hangup_cancels;
    connection->listening = true;
    loop_post(start_watch, connection);
    return connection->cancel_fd;
}

static void stop_watch(void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct client_connection *connection = context;
    watch_free(connection->watch);
    connection->watch = NULL;
}

void client_connection_stop_listening(struct client_connection *connection)
{
    LOOP_ASSERT_OFF_THREAD();
    if (!connection->listening)
        return;
    loop_call(stop_watch, connection);
    connection->listening = false;
    io_set_blocking(connection->fd, true);
}

bool client_connection_is_cancelled(const struct client_connection *connection)
{
    return atomic_load(&connection->cancelled);
}

const struct buffer *client_connection_unread(const struct client_connection *connection)
{
    return &connection->input;
}
