#include "egress/net/udp_relay.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/loop.h"
#include "egress/supervisor/supervisor.h"
#include "egress/supervisor/traffic.h"
#include "egress/supervisor/verdicts.h"

enum {
    HELD_LIMIT = 256 * 1024
};

struct udp_relay {
    struct flow *flow;
    struct watch *socket;
    const struct endpoint *endpoint;
    bool to_host;
    struct buffer held; /* each datagram follows its length, as a size_t */
    size_t asked_for;   /* the bytes of `held` that arrived before the open question */
    struct supervisor_question *question;
    const struct flow_handler *handler;
    void *context;
};

void udp_relay_free(struct udp_relay *relay)
{
    if (!relay)
        return;
    if (relay->flow)
        flow_free(relay->flow);
    supervisor_cancel(relay->question);
    watch_free(relay->socket);
    buffer_free(&relay->held);
    free(relay);
}

static void ask_about_port(struct udp_relay *relay);

static void on_port_answer(void *context, bool leads_into_vm, int fd)
{
    (void)fd;
    struct udp_relay *relay = context;
    relay->question = NULL;
    if (leads_into_vm) {
        verdicts_note(relay->endpoint, VERDICT_OTHER_VM);
        relay->handler->closed(relay->context);
        return;
    }
    for (size_t at = 0, length = 0; at < relay->asked_for; at += sizeof(length) + length) {
        memcpy(&length, relay->held.data + at, sizeof(length));
        send(watch_fd(relay->socket), relay->held.data + at + sizeof(length), length, 0);
    }
    buffer_drop(&relay->held, relay->asked_for);
    ask_about_port(relay);
}

static void ask_about_port(struct udp_relay *relay)
{
    if (relay->question || relay->held.length == 0)
        return;
    relay->asked_for = relay->held.length;
    relay->question = supervisor_ask(EGRESS_ASK_PORT, relay->endpoint, on_port_answer, relay);
}

static bool on_guest_datagram(void *context, const char *data, size_t length)
{
    struct udp_relay *relay = context;
    if (!relay->handler->datagram(relay->context, data, length))
        return false;
    traffic_note_sent(length);
    if (!relay->to_host) {
        send(watch_fd(relay->socket), data, length, 0);
    } else if (relay->held.length < HELD_LIMIT) {
        buffer_add(&relay->held, &length, sizeof(length));
        buffer_add(&relay->held, data, length);
        ask_about_port(relay);
    }
    return true;
}

static void on_flow_closed(void *context)
{
    struct udp_relay *relay = context;
    relay->flow = NULL;
    relay->handler->closed(relay->context);
}

static void on_socket(void *context)
{
    static char datagram[FLOW_DATAGRAM_LIMIT];
    const struct udp_relay *relay = context;
    const ssize_t length = recv(watch_fd(relay->socket), datagram, sizeof(datagram), 0);
    if (length >= 0) {
        traffic_note_received((size_t)length);
        flow_send(relay->flow, datagram, (size_t)length);
    } else if (errno == ECONNREFUSED) {
        /* The end of the flow tells the sender the same. */
        relay->handler->closed(relay->context);
    }
}

struct udp_relay *udp_relay_start(struct stream *stream, int fd, const struct endpoint *endpoint,
                                  bool to_host, const struct flow_handler *handler, void *context)
{
    static const struct flow_handler flow_handler = {on_guest_datagram, on_flow_closed};
    struct udp_relay *relay = memory_new(sizeof(*relay));
    *relay = (struct udp_relay){
        .flow = flow_new(stream, &flow_handler, relay),
        .socket = watch_new(fd, on_socket, relay),
        .endpoint = endpoint,
        .to_host = to_host,
        .handler = handler,
        .context = context,
    };
    return relay;
}
