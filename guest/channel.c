#include "guest/channel.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/reboot.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/loop/relay.h"
#include "common/protocol/channel.h"
#include "common/text.h"

enum {
    STREAM_LIMIT = 8192,
    GREETING_LIMIT = 128,
    ANSWER_ATTEMPTS = 500,
    ANSWER_ATTEMPT_US = 2000
};

struct port {
    int fd;
    /* A port with no host behind it polls as hung up for ever, so waiting goes by edges. */
    struct watch *edges;
    struct buffer greeting;
    struct mux *mux;
    const struct mux_handler *handler;
};

static struct port ports[CHANNEL_PORT_COUNT];
static channel_service *serve;
static atomic_bool disposable;

void channel_power_off_when_lost(void)
{
    disposable = true;
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    (void)context;
    serve(stream, target);
}

static void on_lost(void *context, const char *reason);

static const struct mux_handler handlers[CHANNEL_PORT_COUNT] = {
    [CHANNEL_CONTROL] = {on_opened, on_lost},
    [CHANNEL_EGRESS] = {NULL, on_lost},
};

/* With no host there, this fails. */
static bool say(const struct port *port, const char *line)
{
    return write(port->fd, line, strlen(line)) > 0;
}

/*
 * A host's first bytes can arrive before the kernel has heard that it is there. Until then writes
 * fail, and poll reports a hang-up at once, so there is nothing to wait on.
 */
static bool say_to_new_host(const struct port *port, const char *line)
{
    for (int i = 0; i < ANSWER_ATTEMPTS; i++) {
        if (say(port, line))
            return true;
        usleep(ANSWER_ATTEMPT_US);
    }
    return false;
}

static bool answer_greeting(struct port *port)
{
    struct buffer *input = &port->greeting;
    buffer_keep_tail(input, GREETING_LIMIT);
    const char *hello = memmem(input->data, input->length, CHANNEL_HELLO, strlen(CHANNEL_HELLO));
    if (!hello || input->data[input->length - 1] != '\n' || !strrchr(hello, ' '))
        return false;
    AUTO_FREE char *ready =
        text_format(CHANNEL_READY " %d%s", CHANNEL_VERSION, strrchr(hello, ' '));
    buffer_free(input);
    return say_to_new_host(port, ready);
}

static void on_edge(void *context)
{
    struct port *port = context;
    struct epoll_event event;
    char block[4096];
    ssize_t count;
    epoll_wait(watch_fd(port->edges), &event, 1, 0);
    while ((count = read(port->fd, block, sizeof(block))) > 0) {
        buffer_add(&port->greeting, block, (size_t)count);
        if (answer_greeting(port)) {
            watch_pause(port->edges);
            port->mux = mux_new(stream_from_fd(fcntl(port->fd, F_DUPFD_CLOEXEC, 0)), NULL,
                                STREAM_LIMIT, port->handler, port);
            return;
        }
    }
}

/* The line is no HTTP/2, so a yardd that thinks it is connected starts over. */
static void await_host(struct port *port)
{
    say(port, "yard-waiting\n");
    watch_resume(port->edges);
    on_edge(port);
}

static void on_lost(void *context, const char *reason)
{
    (void)reason;
    struct port *port = context;
    /* The egress process may be started again, but a yardd that is gone will not want this VM. */
    if (disposable && port == &ports[CHANNEL_CONTROL])
        reboot(RB_POWER_OFF);
    mux_free(port->mux);
    port->mux = NULL;
    await_host(port);
}

int channel_open_port(int number, int flags)
{
    /* The name holds the virtio device's number, which depends on the disks before it. */
    int fd = -1;
    for (int device = 0; device < 8 && fd < 0; device++) {
        AUTO_FREE char *path = text_format("/dev/vport%dp%d", device, number);
        fd = open(path, O_RDWR | O_CLOEXEC | flags);
    }
    return fd;
}

int channel_start(channel_service *service, struct error *error)
{
    serve = service;
    for (int i = 0; i < CHANNEL_PORT_COUNT; i++) {
        struct port *port = &ports[i];
        port->fd = channel_open_port(i + 1, O_NONBLOCK);
        const int edges = epoll_create1(EPOLL_CLOEXEC);
        if (epoll_ctl(edges, EPOLL_CTL_ADD, port->fd,
                      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
            return error_errno(error, "cannot open virtio-serial port %d", i + 1);
        port->handler = &handlers[i];
        port->edges = watch_new(edges, on_edge, port);
        await_host(port);
    }
    return 0;
}

struct stream *channel_open(const char *target)
{
    struct mux *mux = ports[CHANNEL_EGRESS].mux;
    return mux ? mux_open(mux, target) : NULL;
}

void channel_relay(int fd, const char *target)
{
    struct stream *local = stream_from_fd(fd), *remote = channel_open(target);
    if (remote)
        relay_start(local, remote, NULL, NULL);
    else
        stream_close(local);
}
