#include "daemon/forward/port_listener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/flow.h"
#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/loop/relay.h"

enum {
    SENDER_LIMIT = 256
};

struct sender {
    struct port_listener *port_listener;
    struct sockaddr_storage address;
    socklen_t size;
    struct flow *flow;
    TAILQ_ENTRY(sender) by_age;
};

struct port_listener {
    const struct endpoint *guest;
    struct port_listener_route *route;
    struct listener *listener;
    struct stream *waiting_client; /* while there is one, the others stay in the backlog */
    TAILQ_ENTRY(port_listener) in_line;
    struct watch *datagrams;
    TAILQ_HEAD(, sender) senders;
    size_t sender_count;
};

static struct stream *open_inward(const struct port_listener *port_listener)
{
    struct port_listener_route *route = port_listener->route;
    if (route->streams_left == 0)
        return NULL;
    AUTO_FREE char *target = endpoint_target(
        port_listener->guest->transport, port_listener->guest->host, port_listener->guest->port);
    struct stream *stream = agent_connection_open(route->agent, target);
    if (stream)
        route->streams_left--;
    return stream;
}

static void on_relay_closed(void *context);

static void relay_inward(const struct port_listener *port_listener, struct stream *client)
{
    struct stream *server = open_inward(port_listener);
    if (!server) {
        stream_close(client);
        return;
    }
    port_listener->route->connection(port_listener->route->context, true);
    relay_start(client, server, &(struct relay_hooks){.closed = on_relay_closed},
                port_listener->route);
}

static struct stream *leave_line(struct port_listener *port_listener)
{
    struct stream *client = port_listener->waiting_client;
    port_listener->waiting_client = NULL;
    TAILQ_REMOVE(&port_listener->route->waiting, port_listener, in_line);
    listener_resume(port_listener->listener);
    return client;
}

static void return_stream(struct port_listener_route *route)
{
    route->streams_left++;
    while (route->streams_left && !TAILQ_EMPTY(&route->waiting)) {
        struct port_listener *next = TAILQ_FIRST(&route->waiting);
        relay_inward(next, leave_line(next));
    }
}

static void on_relay_closed(void *context)
{
    struct port_listener_route *route = context;
    return_stream(route);
    route->connection(route->context, false);
}

static void on_accepted(void *context, int fd)
{
    struct port_listener *port_listener = context;
    struct stream *client = stream_from_fd(fd);
    if (port_listener->route->streams_left) {
        relay_inward(port_listener, client);
        return;
    }
    port_listener->waiting_client = client;
    TAILQ_INSERT_TAIL(&port_listener->route->waiting, port_listener, in_line);
    listener_pause(port_listener->listener);
}

static bool on_reply(void *context, const char *data, size_t length)
{
    const struct sender *sender = context;
    if (throttle_try(sender->port_listener->route->replies, 1))
        sendto(watch_fd(sender->port_listener->datagrams), data, length, 0,
               (const struct sockaddr *)&sender->address, sender->size);
    return true;
}

static void forget_sender(void *context)
{
    struct sender *sender = context;
    TAILQ_REMOVE(&sender->port_listener->senders, sender, by_age);
    sender->port_listener->sender_count--;
    return_stream(sender->port_listener->route);
    free(sender);
}

static void drop_sender(struct sender *sender)
{
    flow_free(sender->flow);
    forget_sender(sender);
}

static struct sender *find_sender(struct port_listener *port_listener, const struct sender *wanted)
{
    static const struct flow_handler handler = {on_reply, forget_sender};
    struct sender *sender;
    TAILQ_FOREACH (sender, &port_listener->senders, by_age)
        if (sender->size == wanted->size &&
            memcmp(&sender->address, &wanted->address, wanted->size) == 0)
            return sender;
    struct stream *stream = open_inward(port_listener);
    if (!stream)
        return NULL;
    if (port_listener->sender_count == SENDER_LIMIT)
        drop_sender(TAILQ_FIRST(&port_listener->senders));
    sender = memory_new(sizeof(*sender));
    *sender = *wanted;
    sender->flow = flow_new(stream, &handler, sender);
    TAILQ_INSERT_TAIL(&port_listener->senders, sender, by_age);
    port_listener->sender_count++;
    return sender;
}

static void on_datagram(void *context)
{
    struct port_listener *port_listener = context;
    static char datagram[FLOW_DATAGRAM_LIMIT];
    struct sender from = {.port_listener = port_listener, .size = sizeof(from.address)};
    const ssize_t length = recvfrom(watch_fd(port_listener->datagrams), datagram, sizeof(datagram),
                                    0, (struct sockaddr *)&from.address, &from.size);
    const struct sender *sender = length < 0 ? NULL : find_sender(port_listener, &from);
    if (sender)
        flow_send(sender->flow, datagram, (size_t)length);
}

struct port_listener *port_listener_open(const char *host, uint16_t port,
                                         const struct endpoint *guest,
                                         struct port_listener_route *route)
{
    LOOP_ASSERT_ON_THREAD();
    struct address address;
    errno = EINVAL;
    const int fd =
        address_parse(host, &address) ? address_listen(&address, port, guest->transport) : -1;
    if (fd < 0)
        return NULL;
    struct port_listener *port_listener = memory_new(sizeof(*port_listener));
    *port_listener = (struct port_listener){.guest = guest, .route = route};
    TAILQ_INIT(&port_listener->senders);
    if (guest->transport == TRANSPORT_TCP)
        port_listener->listener = listener_new(fd, on_accepted, port_listener);
    else
        port_listener->datagrams = watch_new(fd, on_datagram, port_listener);
    return port_listener;
}

bool port_listener_is_waiting(const struct port_listener *port_listener)
{
    return port_listener && port_listener->waiting_client;
}

void port_listener_free(struct port_listener *port_listener)
{
    LOOP_ASSERT_ON_THREAD();
    if (!port_listener)
        return;
    for (struct sender *sender = TAILQ_FIRST(&port_listener->senders), *next; sender;
         sender = next) {
        next = TAILQ_NEXT(sender, by_age);
        drop_sender(sender);
    }
    if (port_listener->waiting_client)
        stream_close(leave_line(port_listener));
    listener_free(port_listener->listener);
    watch_free(port_listener->datagrams);
    free(port_listener);
}
