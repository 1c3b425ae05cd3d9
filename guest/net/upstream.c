#include "guest/net/upstream.h"

#include <errno.h>
#include <stdlib.h>

#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/loop/socket_wait.h"
#include "common/net/endpoint.h"
#include "common/protocol/channel.h"
#include "common/protocol/image_mirror.h"
#include "common/text.h"
#include "guest/channel.h"
#include "guest/net/compose.h"
#include "guest/net/listeners.h"
#include "guest/net/standin.h"

struct upstream {
    uint16_t port;
    struct stream *stream;
    struct buffer early; /* what the server has sent along with the outcome */

    /* While it connects within the guest. */
    int fd;
    struct socket_wait *wait;

    enum connect_outcome failure; /* for `later` to tell */
    struct timer *later;
    upstream_done *done;
    void *context;
};

static void drop_stream(struct upstream *upstream)
{
    stream_close(upstream->stream);
    upstream->stream = NULL;
}

void upstream_free(struct upstream *upstream)
{
    drop_stream(upstream);
    buffer_free(&upstream->early);
    socket_wait_free(upstream->wait);
    memory_close_at(&upstream->fd);
    timer_free(upstream->later);
    free(upstream);
}

void upstream_join(struct upstream *upstream, int client)
{
    struct stream *near = stream_from_fd(client);
    if (upstream->stream) {
        stream_write(near, upstream->early.data, upstream->early.length);
        relay_start(near, upstream->stream, NULL, NULL);
        upstream->stream = NULL;
    } else {
        stream_close(near);
    }
    upstream_free(upstream);
}

static void tell_failure(void *context)
{
    const struct upstream *upstream = context;
    upstream->done(upstream->context, upstream->failure);
}

static void fail(struct upstream *upstream, enum connect_outcome outcome)
{
    drop_stream(upstream);
    upstream->failure = outcome;
    upstream->later = timer_new(tell_failure, upstream);
    timer_set(upstream->later, 0);
}

static void on_local_outcome(void *context, int fd, int events)
{
    struct upstream *upstream = context;
    const enum connect_outcome outcome =
        events == UV_WRITABLE ? CONNECT_DONE : connect_outcome_of_socket(fd);
    socket_wait_free(upstream->wait);
    upstream->wait = NULL;
    if (outcome == CONNECT_DONE)
        upstream->stream = stream_from_fd(memory_take_fd(&upstream->fd));
    upstream->done(upstream->context, outcome);
}

/* `fd` is what address_connect has just given. */
static void await_locally(struct upstream *upstream, int fd)
{
    if (fd < 0) {
        fail(upstream, connect_outcome_of_error(errno));
        return;
    }
    upstream->fd = fd;
    upstream->wait = socket_wait_new(fd, on_local_outcome, upstream);
    socket_wait_for(upstream->wait, UV_WRITABLE);
}

static void on_host_outcome(void *context, const char *data, size_t length)
{
    struct upstream *upstream = context;
    const enum connect_outcome outcome = (uint8_t)data[0];
    if (outcome == CONNECT_DONE) {
        buffer_add(&upstream->early, data + 1, length - 1);
        stream_attach(upstream->stream, NULL, NULL);
        upstream->done(upstream->context, outcome);
    } else if (outcome == CONNECT_OWN_LOOPBACK) {
        const struct address loopback = address_from_v4(&(uint32_t){htonl(INADDR_LOOPBACK)});
        drop_stream(upstream);
        await_locally(upstream, address_connect(&loopback, upstream->port, TRANSPORT_TCP));
    } else {
        fail(upstream, outcome);
    }
}

static void on_host_gone(void *context)
{
    fail(context, CONNECT_NO_NETWORK);
}

/* `verb` is CHANNEL_CONNECT or CHANNEL_IMAGE_CACHE. */
static void ask_host(struct upstream *upstream, const char *verb, const char *host, uint16_t port)
{
    static const struct stream_handler handler = {on_host_outcome, on_host_gone, NULL,
                                                  on_host_gone};
    AUTO_FREE char *endpoint = endpoint_target(TRANSPORT_TCP, host, port);
    AUTO_FREE char *target = text_format("%s%s", verb, endpoint);
    upstream->stream = channel_open(target);
    if (upstream->stream)
        stream_attach(upstream->stream, &handler, upstream);
    else
        on_host_gone(upstream);
}

/* podman tries a mirror with TLS first, and at once goes on without if that is refused. */
static void ask_cache(struct upstream *upstream, const char *mirror)
{
    struct endpoint registry;
    if (upstream->port == IMAGE_MIRROR_PORT && image_mirror_parse(mirror, &registry))
        ask_host(upstream, CHANNEL_IMAGE_CACHE, registry.host, registry.port);
    else
        fail(upstream, CONNECT_REFUSED);
}

struct upstream *upstream_dial(const struct sockaddr_in *destination, upstream_done *done,
                               void *context)
{
    const uint16_t port = ntohs(destination->sin_port);
    struct upstream *upstream = memory_new(sizeof(*upstream));
    *upstream = (struct upstream){.port = port, .fd = -1, .done = done, .context = context};
    AUTO_FREE char *host = standin_host(destination->sin_addr.s_addr);
    struct address local;
    if (!host) {
        fail(upstream, CONNECT_NO_ROUTE);
    } else if (compose_is_service_name(host)) {
        await_locally(upstream, compose_connect(host, port, TRANSPORT_TCP));
    } else if (text_equal(host, GUEST_HOST_NAME) && listeners_find(port, &local)) {
        /* On the host, that port leads straight back here. */
        await_locally(upstream, address_connect(&local, port, TRANSPORT_TCP));
    } else if (text_ends(host, IMAGE_MIRROR_DOMAIN)) {
        ask_cache(upstream, host);
    } else {
        ask_host(upstream, CHANNEL_CONNECT, host, port);
    }
    return upstream;
}
