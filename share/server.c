#include "share/server.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include "share/changes/queue.h"
#include "share/changes/watches.h"
#include "share/device/vhost.h"
#include "share/requests/bounds.h"
#include "share/requests/dispatch.h"

enum {
    PAUSED_LIMIT = 128,
    PAUSE_CHECK_MS = 10,
    /* So that the other ring and the host's changes have their turns. */
    TURN_LIMIT = 64,
    FORGOTTEN_LIMIT = 20000,
};

enum source {
    SOURCE_HYPERVISOR,
    SOURCE_AGENT,
    SOURCE_WATCHES,
    SOURCE_FIRST_RING,
};

enum {
    SOURCE_COUNT = SOURCE_FIRST_RING + VHOST_RING_COUNT
};

struct exchange {
    struct chain chain;
    struct pause pause;
};

struct server {
    struct vhost device;
    int agent; /* -1 once that has ended */
    struct buffer for_agent;
    struct exchange paused[PAUSED_LIMIT];
    size_t paused_count;
    size_t most_nodes;
    bool has_more; /* a ring's turn ended before it was empty */
};

static void write_reply(void *chain, const struct iovec *parts, size_t count)
{
    ring_write(chain, parts, count);
}

static bool try_to_finish(struct exchange *exchange)
{
    struct chain *chain = &exchange->chain;
    if (!dispatch_request(&chain->request, &exchange->pause, write_reply, chain))
        return false;
    ring_finish(chain);
    ring_signal(chain->ring);
    return true;
}

/* A request is paused only once, so the second try finishes it. */
static void resume_paused(struct server *server, bool all)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->paused_count; i++) {
        struct exchange *exchange = &server->paused[i];
        if (all || pause_is_over(&exchange->pause))
            try_to_finish(exchange);
        else
            server->paused[kept++] = *exchange;
    }
    server->paused_count = kept;
}

static int serve_ring(struct server *server, struct ring *ring, struct error *error)
{
    for (int turn = 0; turn < TURN_LIMIT; turn++) {
        struct exchange exchange = {0};
        const enum ring_outcome outcome = ring_take(ring, REQUEST_LIMIT, &exchange.chain);
        if (outcome == RING_EMPTY)
            return 0;
        if (outcome == RING_BROKEN)
            return error_fail(error, "the guest has broken the queue of its file system");
        if (try_to_finish(&exchange))
            continue;
        if (server->paused_count == PAUSED_LIMIT)
            resume_paused(server, true);
        server->paused[server->paused_count++] = exchange;
    }
    server->has_more = true;
    return 0;
}

static void hear_agent(struct server *server)
{
    char bytes[256];
    const ssize_t count = recv(server->agent, bytes, sizeof(bytes), MSG_DONTWAIT);
    if (count > 0)
        queue_hear_agent();
    else if (count == 0 || errno != EAGAIN)
        server->agent = -1;
}

static void tell_agent(struct server *server)
{
    struct buffer *bytes = &server->for_agent;
    if (!bytes->length && queue_delay() == 0)
        queue_take_batch(bytes);
    if (!bytes->length)
        return;
    const ssize_t count =
        send(server->agent, bytes->data, bytes->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0)
        buffer_drop(bytes, (size_t)count);
}

static int longest_wait(const struct server *server)
{
    if (server->has_more)
        return 0;
    const int until_batch = server->for_agent.length ? -1 : queue_delay();
    return until_batch < 0 && server->paused_count ? PAUSE_CHECK_MS : until_batch;
}

/* The guest forgets files many at a time. */
static void return_memory(struct server *server)
{
    if (nodes_count() > server->most_nodes)
        server->most_nodes = nodes_count();
    if (server->most_nodes - nodes_count() < FORGOTTEN_LIMIT)
        return;
    malloc_trim(0);
    server->most_nodes = nodes_count();
}

/* Gives 1 to go on, and 0 at the end. */
static int take_turn(struct server *server, int watches, struct error *error)
{
    struct pollfd sources[SOURCE_COUNT] = {
        [SOURCE_HYPERVISOR] = {server->device.socket, POLLIN, 0},
        [SOURCE_AGENT] = {server->agent, server->for_agent.length ? POLLIN | POLLOUT : POLLIN, 0},
        [SOURCE_WATCHES] = {watches, POLLIN, 0},
    };
    for (size_t i = 0; i < VHOST_RING_COUNT; i++)
        sources[SOURCE_FIRST_RING + i] = (struct pollfd){server->device.rings[i].kick, POLLIN, 0};
    poll(sources, SOURCE_COUNT, longest_wait(server));

    if (sources[SOURCE_HYPERVISOR].revents) {
        resume_paused(server, true);
        server->has_more = true;
        return vhost_obey(&server->device, error);
    }
    if (sources[SOURCE_AGENT].revents & ~POLLOUT)
        hear_agent(server);
    if (sources[SOURCE_WATCHES].revents)
        watches_collect();
    server->has_more = false;
    for (size_t i = 0; i < VHOST_RING_COUNT; i++) {
        eventfd_t kicks;
        if (sources[SOURCE_FIRST_RING + i].revents)
            eventfd_read(server->device.rings[i].kick, &kicks);
        if (serve_ring(server, &server->device.rings[i], error) < 0)
            return -1;
    }
    resume_paused(server, false);
    tell_agent(server);
    return_memory(server);
    return 1;
}

int server_run(int socket, int agent, struct error *error)
{
    AUTO_FREE struct server *server = memory_new(sizeof(*server));
    server->agent = agent;
    vhost_start(&server->device, socket);
    const int watches = watches_start();
    int result = 1;
    while (result > 0)
        result = take_turn(server, watches, error);
    resume_paused(server, true);
    vhost_end(&server->device);
    buffer_free(&server->for_agent);
    return result;
}
