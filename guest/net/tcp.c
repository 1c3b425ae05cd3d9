/*
 * The firewall redirects outgoing connections to a socket of the agent's. By itself, that would let
 * every connect() succeed. So a connection's first packet is held while its far half is dialled.
 * If that fails, the packet is answered as the far side answered. Otherwise it goes on, and the
 * connection that then arrives at the socket is joined to the far half.
 *
 * Root in the guest may have removed the rule that holds packets. A connection that arrives
 * unannounced is dialled then, and reset if that fails.
 */
#include "guest/net/tcp.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <linux/netfilter_ipv4.h>

#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/loop/stream.h"
#include "common/net/address.h"
#include "common/protocol/channel.h"
#include "guest/net/syn_queue.h"
#include "guest/net/upstream.h"

enum {
    /* Above the host's limit on connections, which is the one that is reported. */
    ATTEMPT_LIMIT = 12288,
    BUCKETS = 1024,
    /* A program that has given up never arrives. */
    ARRIVAL_MS = 20000,
};

/* A connect() of a program, from its first packet until it arrives or fails. */
struct attempt {
    struct syn syn; /* the latest, if it was sent again */
    struct upstream *upstream;
    struct timer *expiry; /* NULL until the far half is ready */
    LIST_ENTRY(attempt) in_bucket;
    TAILQ_ENTRY(attempt) in_ready;
};

struct unannounced {
    int client;
    struct upstream *upstream;
};

static LIST_HEAD(, attempt) buckets[BUCKETS];
static TAILQ_HEAD(, attempt) ready = TAILQ_HEAD_INITIALIZER(ready);
static size_t attempt_count;

static bool leads_to(const struct attempt *attempt, const struct sockaddr_in *destination)
{
    const struct sockaddr_in *own = &attempt->syn.destination;
    return own->sin_addr.s_addr == destination->sin_addr.s_addr &&
           own->sin_port == destination->sin_port;
}

static struct attempt *find(uint16_t source_port, const struct sockaddr_in *destination)
{
    struct attempt *attempt;
    LIST_FOREACH (attempt, &buckets[source_port % BUCKETS], in_bucket)
        if (attempt->syn.source_port == source_port && leads_to(attempt, destination))
            return attempt;
    return NULL;
}

/* The upstream is the caller's. */
static struct upstream *forget(struct attempt *attempt)
{
    struct upstream *upstream = attempt->upstream;
    LIST_REMOVE(attempt, in_bucket);
    if (attempt->expiry)
        TAILQ_REMOVE(&ready, attempt, in_ready);
    timer_free(attempt->expiry);
    attempt_count--;
    free(attempt);
    return upstream;
}

static void abandon(void *context)
{
    upstream_free(forget(context));
}

static void on_dialled(void *context, enum connect_outcome outcome)
{
    struct attempt *attempt = context;
    syn_queue_answer(attempt->syn.packet, outcome);
    if (outcome != CONNECT_DONE && outcome != CONNECT_RESET) {
        abandon(attempt);
        return;
    }
    attempt->expiry = timer_new(abandon, attempt);
    timer_set(attempt->expiry, ARRIVAL_MS);
    TAILQ_INSERT_TAIL(&ready, attempt, in_ready);
}

static void on_syn(const struct syn *syn)
{
    struct attempt *attempt = find(syn->source_port, &syn->destination);
    if (attempt && attempt->expiry) {
        syn_queue_answer(syn->packet, CONNECT_DONE);
    } else if (attempt) {
        syn_queue_answer(attempt->syn.packet, CONNECT_NO_ANSWER);
        attempt->syn = *syn;
    } else if (attempt_count == ATTEMPT_LIMIT) {
        syn_queue_answer(syn->packet, CONNECT_BUSY);
    } else {
        attempt = memory_new(sizeof(*attempt));
        attempt->syn = *syn;
        attempt->upstream = upstream_dial(&syn->destination, on_dialled, attempt);
        LIST_INSERT_HEAD(&buckets[syn->source_port % BUCKETS], attempt, in_bucket);
        attempt_count++;
    }
}

/* The redirection changes a source port that is taken. Any far half to the same place will do. */
static struct attempt *find_ready(uint16_t source_port, const struct sockaddr_in *destination)
{
    struct attempt *attempt = find(source_port, destination);
    if (attempt && attempt->expiry)
        return attempt;
    TAILQ_FOREACH (attempt, &ready, in_ready)
        if (leads_to(attempt, destination))
            return attempt;
    return NULL;
}

static void on_unannounced_dialled(void *context, enum connect_outcome outcome)
{
    (void)outcome;
    struct unannounced *connection = context;
    upstream_join(connection->upstream, connection->client);
    free(connection);
}

static void on_accepted(void *context, int fd)
{
    (void)context;
    struct sockaddr_in source = {0}, destination;
    socklen_t size = sizeof(destination);
    if (getsockopt(fd, SOL_IP, SO_ORIGINAL_DST, &destination, &size) < 0) {
        stream_close(stream_from_fd(fd));
        return;
    }
    getpeername(fd, (struct sockaddr *)&source, &size);
    /* A packet that this connection sent again must not pass for a new attempt later. */
    syn_queue_drain();
    struct attempt *attempt = find_ready(ntohs(source.sin_port), &destination);
    if (attempt) {
        upstream_join(forget(attempt), fd);
        return;
    }
    struct unannounced *connection = memory_new(sizeof(*connection));
    connection->client = fd;
    connection->upstream = upstream_dial(&destination, on_unannounced_dialled, connection);
}

int tcp_start(struct error *error)
{
    struct address loopback;
    address_parse("127.0.0.1", &loopback);
    const int fd = address_listen(&loopback, GUEST_REDIRECT_PORT, TRANSPORT_TCP);
    if (fd < 0)
        return error_errno(error, "cannot listen for redirected connections");
    listener_new(fd, on_accepted, NULL);
    return syn_queue_start(on_syn, error);
}
