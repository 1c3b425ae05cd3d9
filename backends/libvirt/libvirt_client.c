/*
 * libvirt's client waits for each reply without a time-out, cannot be interrupted, and keeps its
 * socket to itself. Its keep-alive does not help: it needs an event loop, starts only once the
 * connection is open, and is answered even while the call itself is stuck. But every call fails at
 * once when the other end of the socket closes.
 *
 * So the client connects to a socket of ours, and a thread relays between that and the daemon. The
 * thread does all its waiting through the task, and hangs up when the task says so. The caller then
 * returns from libvirt in the ordinary way and joins the thread, so nothing is left behind here.
 * The daemon may still carry out what it had been sent; see vm_folder_clear.
 */
#include "backends/libvirt/libvirt_client.h"

#include <errno.h>
#include <fcntl.h>
#include <libvirt/virterror.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"

enum ending {
    ENDING_NONE,
    ENDING_UNANSWERED, /* the daemon stayed silent, or hung up */
    ENDING_FAILED,     /* the task is over, or the relay itself failed */
};

struct libvirt_client {
    virConnectPtr libvirt;
    const struct task *task;
    int greeting_ms;
    int process;
    int closing; /* an event that ends the thread */
    int events;  /* an epoll set of `closing` and the sockets */
    pthread_t thread;
    bool has_thread;
    /* While it opens or closes, a healthy daemon answers at once. Other calls may take long. */
    atomic_bool in_greeting;

    /* The thread's own while it runs. Others may read `cause` once `ending` is set. */
    int listener, client, daemon;
    struct error cause;
    _Atomic enum ending ending;
};

static int watch(const struct libvirt_client *connection, int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    return epoll_ctl(connection->events, EPOLL_CTL_ADD, fd, &event);
}

/* The next four give 1 to go on, 0 when the connection is being closed, and -1 after `give_up`. */

static int give_up(struct libvirt_client *connection, enum ending ending)
{
    atomic_store(&connection->ending, ending);
    return -1;
}

static int admit_client(struct libvirt_client *connection)
{
    connection->client = system_accept(connection->listener);
    if (connection->client < 0 || watch(connection, connection->client) < 0) {
        error_record_errno(&connection->cause, "cannot relay the connection");
        return give_up(connection, ENDING_FAILED);
    }
    epoll_ctl(connection->events, EPOLL_CTL_DEL, connection->listener, NULL);
    return 1;
}

static int note_hang_up(struct libvirt_client *connection, int fd)
{
    if (fd == connection->client)
        return 0;
    error_record(&connection->cause, ERROR_FAILED, "libvirt's daemon closed the connection");
    return give_up(connection, ENDING_UNANSWERED);
}

static int pass_on(struct libvirt_client *connection, int from, int to)
{
    char block[16384];
    const ssize_t length = recv(from, block, sizeof(block), MSG_DONTWAIT);
    if (length < 0 && errno == EAGAIN)
        return 1;
    if (length <= 0)
        return note_hang_up(connection, from);
    for (ssize_t sent = 0; sent < length;) {
        if (task_wait(connection->task, to, POLLOUT, TASK_FOREVER, &connection->cause) < 0)
            return give_up(connection, ENDING_FAILED);
        const ssize_t count =
            send(to, block + sent, (size_t)(length - sent), MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN)
            return note_hang_up(connection, to);
        if (count > 0)
            sent += count;
    }
    return 1;
}

static int relay_once(struct libvirt_client *connection)
{
    const bool greeting = atomic_load(&connection->in_greeting);
    struct patience patience =
        patience_begin(connection->process, greeting ? connection->greeting_ms : TASK_FOREVER);
    const int ready =
        patience_wait(&patience, connection->task, connection->events, POLLIN, &connection->cause);
    if (ready < 0)
        return give_up(connection, ENDING_FAILED);
    if (ready == 0 && atomic_load(&connection->in_greeting)) {
        error_record(&connection->cause, ERROR_FAILED, "libvirt's daemon does not answer");
        return give_up(connection, ENDING_UNANSWERED);
    }
    struct epoll_event event;
    if (epoll_wait(connection->events, &event, 1, 0) < 1)
        return 1;
    if (event.data.fd == connection->closing)
        return 0;
    if (event.data.fd == connection->listener)
        return admit_client(connection);
    const int to = event.data.fd == connection->client ? connection->daemon : connection->client;
    return pass_on(connection, event.data.fd, to);
}

static void *relay(void *context)
{
    struct libvirt_client *connection = context;
    while (relay_once(connection) > 0)
        continue;
    /* This is what ends libvirt's wait, whether or not its connection has been accepted yet. */
    shutdown(connection->listener, SHUT_RDWR);
    memory_close_at(&connection->listener);
    if (connection->client >= 0)
        shutdown(connection->client, SHUT_RDWR);
    return NULL;
}

static int start_relay(struct libvirt_client *connection,
                       const struct libvirt_client_target *target)
{
    connection->daemon = fcntl(target->socket, F_DUPFD_CLOEXEC, 0);
    if (target->process >= 0)
        connection->process = fcntl(target->process, F_DUPFD_CLOEXEC, 0);
    connection->closing = system_event_new();
    connection->events = epoll_create1(EPOLL_CLOEXEC);
    connection->listener = io_listen(target->relay, 0600);
    const int sources[] = {connection->daemon, connection->closing, connection->listener};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i] < 0 || connection->events < 0 || watch(connection, sources[i]) < 0)
            return -1;
    errno = pthread_create(&connection->thread, NULL, relay, connection);
    connection->has_thread = errno == 0;
    return connection->has_thread ? 0 : -1;
}

static void keep_quiet(void *context, virErrorPtr error)
{
    (void)context, (void)error;
}

static void initialise(void)
{
    virInitialize();
    virSetErrorFunc(NULL, keep_quiet);
}

struct libvirt_client *libvirt_client_open(const struct libvirt_client_target *target,
                                           const struct task *task, bool *unanswered,
                                           struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
    struct libvirt_client *connection = memory_new(sizeof(*connection));
    connection->task = task;
    connection->greeting_ms = target->greeting_ms;
    connection->process = PATIENCE_NO_WORKER;
    connection->client = -1;
    atomic_init(&connection->in_greeting, true);
    *unanswered = false;
    if (start_relay(connection, target) < 0) {
        error_record_errno(error, "cannot prepare the connection to libvirt");
        libvirt_client_close(&connection);
        return NULL;
    }

    /* When it is given a socket, libvirt's client starts no daemon of its own. */
    AUTO_FREE char *uri = text_format("qemu+unix:///session?socket=%s", target->relay);
    connection->libvirt = virConnectOpen(uri);
    unlink(target->relay);
    if (!connection->libvirt) {
        *unanswered = atomic_load(&connection->ending) == ENDING_UNANSWERED;
        libvirt_client_fail(connection, "cannot reach libvirt", error);
        libvirt_client_close(&connection);
        return NULL;
    }
    atomic_store(&connection->in_greeting, false);
    return connection;
}

void libvirt_client_close(struct libvirt_client **place)
{
    struct libvirt_client *connection = *place;
    if (!connection)
        return;
    atomic_store(&connection->in_greeting, true);
    if (connection->libvirt)
        virConnectClose(connection->libvirt);
    if (connection->has_thread) {
        system_event_raise(connection->closing);
        pthread_join(connection->thread, NULL);
    }
    virResetLastError();
    memory_close_at(&connection->listener);
    memory_close_at(&connection->client);
    memory_close_at(&connection->daemon);
    memory_close_at(&connection->events);
    memory_close_at(&connection->closing);
    memory_close_at(&connection->process);
    free(connection);
    *place = NULL;
}

void libvirt_client_release_domain(virDomainPtr *domain)
{
    if (*domain)
        virDomainFree(*domain);
}

virConnectPtr libvirt_client_handle(const struct libvirt_client *connection)
{
    return connection->libvirt;
}

int libvirt_client_fail(const struct libvirt_client *connection, const char *what,
                        struct error *error)
{
    if (atomic_load(&connection->ending) == ENDING_NONE)
        return error_fail(error, "%s: %s", what, virGetLastErrorMessage());
    *error = connection->cause;
    return error->code == ERROR_CANCELLED ? -1 : error_wrap(error, "%s", what);
}
