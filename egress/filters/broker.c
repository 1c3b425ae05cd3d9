/*
 * The credential broker, for hosts that have a secret or an HTTP rule. It is the server to the
 * guest and a client to the server, and nothing passes from one to the other unread:
 *
 *   the guest ── tls/opening.c ── http/http1.c or http/http2.c ── tls/opening.c ── the server
 *                                   review.c        response/
 */
#include <stdlib.h>

#include "egress/broker/tls/opening.h"
#include "egress/filters/filter.h"
#include "egress/supervisor/verdicts.h"

struct broker {
    struct opening opening;
    struct link link;
    void *http;                         /* the protocol's state, once there is one */
    bool guest_is_done, server_is_done; /* it has been told that nothing follows */
};

static bool applies(const struct filter_target *target)
{
    return broker_terms_open_host(&target->rules->broker, &target->endpoint);
}

static enum filter_result open_filter(struct filter *filter)
{
    struct broker *broker = memory_new(sizeof(*broker));
    broker->link.target = filter->target;
    filter->state = broker;
    return FILTER_PASS;
}

static enum filter_result from_guest(struct filter *filter, const char *data, size_t length)
{
    struct broker *broker = filter->state;
    if (!broker->guest_is_done)
        buffer_add(&broker->opening.guest.from, data, length);
    return FILTER_PASS;
}

static enum filter_result from_server(struct filter *filter, const char *data, size_t length)
{
    struct broker *broker = filter->state;
    buffer_add(&broker->opening.server.from, data, length);
    return FILTER_PASS;
}

static void send_all(struct filter *filter, enum filter_direction direction, struct buffer *bytes)
{
    filter_send(filter, direction, bytes->data, bytes->length);
    buffer_drop(bytes, bytes->length);
}

static size_t unread_size(const struct broker *broker)
{
    return broker->opening.guest.from.length + broker->opening.server.from.length +
           broker->link.guest.input.length + broker->link.server.input.length;
}

/* Gives whether anything has moved. */
static bool take_a_turn(struct filter *filter)
{
    struct broker *broker = filter->state;
    struct opening *opening = &broker->opening;
    struct link *link = &broker->link;
    const size_t unread = unread_size(broker);
    link->guest.is_behind = filter_is_backed_up(filter, FILTER_TO_GUEST);
    link->server.is_behind = filter_is_backed_up(filter, FILTER_TO_SERVER);
    opening_receive(opening, link);
    if (!broker->http && (opening->phase == OPENING_DONE || opening->phase == OPENING_PLAIN))
        broker->http = opening->protocol->open(link);
    if (broker->http)
        opening->protocol->advance(broker->http);
    opening_send(opening, link);
    const bool has_output = opening->guest.to.length || opening->server.to.length;
    send_all(filter, FILTER_TO_GUEST, &opening->guest.to);
    send_all(filter, FILTER_TO_SERVER, &opening->server.to);
    link->is_over |= opening->phase == OPENING_REFUSED;
    return has_output || unread_size(broker) != unread;
}

/* Without TLS's own goodbye, a client can tell that something was cut off. */
static void finish(struct filter *filter, enum filter_direction direction, struct tls_end *end)
{
    const struct broker *broker = filter->state;
    if (!broker->link.aborted)
        tls_end_finish(end);
    send_all(filter, direction, &end->to);
    filter_finish(filter, direction);
}

static void pass_ends(struct filter *filter)
{
    struct broker *broker = filter->state;
    const struct link *link = &broker->link;
    const bool guest_has_said_all = link->guest.ended && !link->guest.input.length;
    if (!broker->server_is_done && (link->is_over || guest_has_said_all)) {
        broker->server_is_done = true;
        finish(filter, FILTER_TO_SERVER, &broker->opening.server);
    }
    if (!broker->guest_is_done && link->is_over) {
        broker->guest_is_done = true;
        finish(filter, FILTER_TO_GUEST, &broker->opening.guest);
    }
}

static void advance(struct filter *filter)
{
    struct broker *broker = filter->state;
    struct opening *opening = &broker->opening;
    const struct link *link = &broker->link;
    const enum filter_source server = filter_source_of(filter, FILTER_TO_GUEST);
    opening->guest_closed = filter_source_of(filter, FILTER_TO_SERVER) != FILTER_SOURCE_OPEN;
    opening->server_closed = server != FILTER_SOURCE_OPEN;
    broker->link.server_broke |= server == FILTER_SOURCE_BROKEN;
    while (!link->is_over && take_a_turn(filter))
        continue;
    pass_ends(filter);
    /* A guest that still sends is heard out, or it might miss the answer that tells it to stop. */
    filter_hold(filter, FILTER_TO_SERVER,
                !link->is_over && opening->guest.from.length >= LINK_ENOUGH);
    filter_hold(filter, FILTER_TO_GUEST,
                link->is_over || opening->server.from.length >= LINK_ENOUGH);
}

/* QUIC would pass the broker by. Refused, a client falls back to TCP. */
static bool permits_datagram(struct filter *filter, const char *data, size_t length)
{
    (void)data, (void)length;
    verdicts_note(&filter->target->endpoint, VERDICT_UNREADABLE);
    return false;
}

static void close_filter(struct filter *filter)
{
    struct broker *broker = filter->state;
    if (!broker)
        return;
    if (broker->http)
        broker->opening.protocol->close(broker->http);
    opening_free(&broker->opening);
    link_free(&broker->link);
    free(broker);
}

const struct filter_kind broker_filter = {
    .applies = applies,
    .open = open_filter,
    .bytes = {[FILTER_TO_SERVER] = from_guest, [FILTER_TO_GUEST] = from_server},
    .advance = advance,
    .permits_datagram = permits_datagram,
    .close = close_filter,
};
