#include "guest/net/listeners.h"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <netinet/tcp.h>
#include <string.h>

#include <linux/inet_diag.h>
#include <linux/sock_diag.h>

#include "common/loop/loop.h"
#include "common/net/endpoint.h"
#include "common/os/clock.h"
#include "common/protocol/channel.h"
#include "common/protocol/control.h"
#include "guest/command.h"
#include "guest/net/standin.h"
#include "guest/system/engine_nap.h"

enum {
    INTERVAL_MS = 400,
    IDLE_INTERVAL_MS = 3000,
    FIRST_EPHEMERAL_PORT = 32768,
    DUMP_SIZE = 32768, /* the most that the kernel puts in one datagram */
};

static struct timer *timer;
static struct stream *subscriber;
static json_t *latest;
static bool looks_seldom;

struct listing {
    json_t *list;
    enum transport transport;
};

static void add_socket(json_t *list, enum transport transport, const struct inet_diag_msg *socket)
{
    struct address address = address_from_v4(socket->id.idiag_src), resolver;
    if (socket->idiag_family == AF_INET6)
        memcpy(address.bytes, socket->id.idiag_src, sizeof(address.bytes));
    address_parse(STANDIN_RESOLVER, &resolver);
    const uint16_t port = ntohs(socket->id.idiag_sport);
    /* An unconnected UDP socket on an ephemeral port is a client. */
    if (port == GUEST_REDIRECT_PORT || address_equal(&address, &resolver) ||
        (transport == TRANSPORT_UDP && port >= FIRST_EPHEMERAL_PORT))
        return;
    AUTO_FREE char *target = endpoint_target(transport, address_text(&address).text, port);
    json_array_append_new(list, json_string(target));
}

static int on_socket(const struct nlmsghdr *message, void *context)
{
    const struct listing *listing = context;
    if (mnl_nlmsg_get_payload_len(message) >= sizeof(struct inet_diag_msg))
        add_socket(listing->list, listing->transport, mnl_nlmsg_get_payload(message));
    return MNL_CB_OK;
}

static void list_sockets(const struct mnl_socket *netlink, uint8_t family, enum transport transport,
                         json_t *list)
{
    static _Alignas(struct nlmsghdr) char block[DUMP_SIZE];
    const bool tcp = transport == TRANSPORT_TCP;
    struct nlmsghdr *request = mnl_nlmsg_put_header(block);
    request->nlmsg_type = SOCK_DIAG_BY_FAMILY;
    request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
    struct inet_diag_req_v2 *filter = mnl_nlmsg_put_extra_header(request, sizeof(*filter));
    filter->sdiag_family = family;
    filter->sdiag_protocol = tcp ? IPPROTO_TCP : IPPROTO_UDP;
    filter->idiag_states = 1U << (tcp ? TCP_LISTEN : TCP_CLOSE);
    if (mnl_socket_sendto(netlink, request, request->nlmsg_len) < 0)
        return;

    struct listing listing = {.list = list, .transport = transport};
    for (int progress = MNL_CB_OK; progress == MNL_CB_OK;) {
        const ssize_t length = mnl_socket_recvfrom(netlink, block, sizeof(block));
        if (length <= 0)
            return;
        progress = mnl_cb_run(block, (size_t)length, 0, 0, on_socket, &listing);
    }
}

static void describe(json_t *message)
{
    json_object_set_new(message, "sequence", json_integer(clock_now()));
    json_object_set(message, "listeners", latest);
}

static void publish(void)
{
    if (!subscriber)
        return;
    AUTO_BUFFER struct buffer line = {0};
    json_auto_t *message = json_object();
    describe(message);
    control_put(&line, message);
    stream_write(subscriber, line.data, line.length);
}

static void look(void *context)
{
    (void)context;
    static struct mnl_socket *netlink;
    if (!netlink)
        netlink = mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC);
    json_auto_t *list = json_array();
    for (enum transport transport = TRANSPORT_TCP; netlink && transport <= TRANSPORT_UDP;
         transport++) {
        list_sockets(netlink, AF_INET, transport, list);
        list_sockets(netlink, AF_INET6, transport, list);
    }
    if (!json_equal(list, latest)) {
        json_decref(latest);
        latest = json_incref(list);
        publish();
    }
    /* Without a command or a client of podman, a new listener is rare, and nobody waits for it. */
    looks_seldom = engine_nap_is_on() && !command_any_runs();
    timer_set(timer, looks_seldom ? IDLE_INTERVAL_MS : INTERVAL_MS);
}

void listeners_expect_change(void)
{
    if (looks_seldom)
        timer_set(timer, INTERVAL_MS);
    looks_seldom = false;
}

void listeners_start(void)
{
    timer = timer_new(look, NULL);
    look(NULL);
}

static void unsubscribe(void *context)
{
    (void)context;
    stream_close(subscriber);
    subscriber = NULL;
}

static void ignore(void *context, const char *data, size_t length)
{
    (void)context, (void)data, (void)length;
}

void listeners_subscribe(struct stream *stream)
{
    static const struct stream_handler handler = {ignore, unsubscribe, NULL, unsubscribe};
    unsubscribe(NULL);
    subscriber = stream;
    stream_attach(stream, &handler, NULL);
    publish();
}

int listeners_report(const json_t *request, json_t *result, struct error *error)
{
    (void)request, (void)error;
    look(NULL);
    describe(result);
    return 0;
}

bool listeners_find(uint16_t port, struct address *address)
{
    struct endpoint endpoint;
    for (size_t i = 0; i < json_array_size(latest); i++) {
        if (endpoint_parse(json_text_item(latest, i), &endpoint) &&
            endpoint.transport == TRANSPORT_TCP && endpoint.port == port)
            return address_parse(endpoint.host, address);
    }
    return false;
}
