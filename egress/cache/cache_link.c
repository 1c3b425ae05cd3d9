#include "egress/cache/cache_link.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/net/connect_outcome.h"
#include "egress/cache/messages.h"
#include "egress/connection.h"
#include "egress/current_rules.h"
#include "egress/destination.h"
#include "egress/supervisor/supervisor.h"

enum {
    IDLE_MS = 30000
};

struct client {
    struct endpoint registry;
    struct stream *guest; /* until there is a relay, or the client is turned away */
    bool announced;       /* the cache's process owes it a socket */
    struct relay *relay;
    TAILQ_ENTRY(client) sibling;
};

static TAILQ_HEAD(, client) clients = TAILQ_HEAD_INITIALIZER(clients);
static size_t client_count;
static struct supervisor_question *question;
static struct watch *process;
static struct timer *idle;

static void tell_outcome(struct stream *guest, enum connect_outcome outcome)
{
    const uint8_t byte = (uint8_t)outcome;
    stream_write(guest, &byte, 1);
}

/* podman then asks the registry itself, so nothing is logged here. */
static void turn_away(struct stream *guest)
{
    tell_outcome(guest, CONNECT_REFUSED);
    stream_release(guest);
}

static void forget(void *context)
{
    struct client *client = context;
    TAILQ_REMOVE(&clients, client, sibling);
    free(client);
    client_count--;
    if (client_count == 0)
        timer_set(idle, IDLE_MS);
}

/* One that has been announced keeps its place, since sockets are handed out in order. */
static void cut(struct client *client)
{
    if (client->relay)
        relay_stop(client->relay);
    if (client->guest)
        turn_away(client->guest);
    client->guest = NULL;
    if (!client->announced)
        forget(client);
}

void cache_link_close_all(void)
{
    for (struct client *client = TAILQ_FIRST(&clients), *next; client; client = next) {
        next = TAILQ_NEXT(client, sibling);
        client->announced = false;
        cut(client);
    }
    watch_free(process);
    process = NULL;
}

static void on_idle(void *context)
{
    (void)context;
    if (client_count == 0)
        cache_link_close_all();
}

/* Owns `fd`. */
static void join_oldest(int fd)
{
    static const struct relay_hooks hooks = {.closed = forget};
    struct client *client = TAILQ_FIRST(&clients);
    while (client && !client->announced)
        client = TAILQ_NEXT(client, sibling);
    if (client)
        client->announced = false;
    if (client && client->guest && fd >= 0) {
        tell_outcome(client->guest, CONNECT_DONE);
        client->relay = relay_start(client->guest, stream_from_fd(fd), &hooks, client);
        client->guest = NULL;
        return;
    }
    memory_close_at(&fd);
    if (client)
        cut(client);
}

/* Owns `fd`. */
static void connect_for_cache(struct cache_message *message, int fd)
{
    struct endpoint endpoint;
    if (fd >= 0 && cache_message_endpoint(message, &endpoint) && endpoint.port)
        connection_open(stream_from_fd(fd), &endpoint, CONNECTION_BY_OUTCOME);
    else
        memory_close_at(&fd);
}

static void on_message(void *context)
{
    (void)context;
    struct cache_message message;
    struct iovec part = {&message, sizeof(message)};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr received = {.msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = &control,
                              .msg_controllen = CMSG_LEN(sizeof(int))};
    const ssize_t count = recvmsg(watch_fd(process), &received, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    int fd = -1;
    if (count > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof(fd));
    if (count != sizeof(message)) {
        memory_close_at(&fd);
        cache_link_close_all();
    } else if (message.type == CACHE_SERVING) {
        join_oldest(fd);
    } else {
        connect_for_cache(&message, fd);
    }
}

static void announce(struct client *client)
{
    const struct cache_message message = cache_message_about(CACHE_SERVE, &client->registry);
    /* A message of this size goes whole, or not at all. */
    client->announced = send(watch_fd(process), &message, sizeof(message),
                             MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof(message);
    if (!client->announced)
        cut(client);
}

static void on_started(void *context, bool yes, int fd)
{
    (void)context, (void)yes;
    question = NULL;
    if (fd < 0) {
        cache_link_close_all();
        return;
    }
    process = watch_new(fd, on_message, NULL);
    timer_set(idle, IDLE_MS);
    for (struct client *client = TAILQ_FIRST(&clients), *next; client; client = next) {
        next = TAILQ_NEXT(client, sibling);
        announce(client);
    }
}

/* A registry with a secret or an HTTP rule is asked only through the broker. */
static bool is_permitted(const struct endpoint *registry)
{
    if (broker_terms_open_host(&current_rules()->broker, registry))
        return false;
    const struct destination destination = destination_of(registry);
    return registry->transport == TRANSPORT_TCP && !destination.target.to_host &&
           destination_judge_name(&destination) == VERDICT_ALLOWED;
}

void cache_link_open(struct stream *stream, const struct endpoint *registry)
{
    if (client_count == CACHE_CLIENT_LIMIT || !is_permitted(registry)) {
        turn_away(stream);
        return;
    }
    if (!idle)
        idle = timer_new(on_idle, NULL);
    struct client *client = memory_new(sizeof(*client));
    *client = (struct client){.registry = *registry, .guest = stream};
    TAILQ_INSERT_TAIL(&clients, client, sibling);
    client_count++;
    if (process)
        announce(client);
    else if (!question)
        question = supervisor_ask(EGRESS_ASK_CACHE, NULL, on_started, NULL);
}

void cache_link_review_all(void)
{
    for (struct client *client = TAILQ_FIRST(&clients), *next; client; client = next) {
        next = TAILQ_NEXT(client, sibling);
        if (!is_permitted(&client->registry))
            cut(client);
    }
}

bool cache_link_any(void)
{
    return client_count > 0;
}
