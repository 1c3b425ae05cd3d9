/*
 * One connection out of a guest, step by step:
 *
 *   1. Its name is judged, before any look-up can carry that name out. If it is only unlisted, the
 *      user may be asked.
 *   2. Each of its addresses is judged.
 *   3. The filters see its target.
 *   4. It is dialled, directly or through a proxy. If the host has no direct way, and there is a
 *      proxy of last resort, it goes back to step 3 with that.
 *   5. The guest hears the outcome, and its bytes go through the filters.
 *
 * If it may lead to the host, yardd is asked whether that port is forwarded into a VM: before step
 * 2, and again after step 4, since the answer can change at any time. When the rules change, the
 * connection is judged again at whatever step it has reached.
 */
#include "egress/connection.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "common/text.h"
#include "egress/approval.h"
#include "egress/current_rules.h"
#include "egress/destination.h"
#include "egress/filters/chain.h"
#include "egress/filters/table.h"
#include "egress/net/proxy.h"
#include "egress/net/proxy_dial.h"
#include "egress/net/udp_relay.h"
#include "egress/resolver/resolver.h"
#include "egress/supervisor/supervisor.h"
#include "egress/supervisor/verdicts.h"

enum {
    LAST_RESORT_AFTER_MS = 5000, /* many firewalls drop what they forbid */
    ABANDONED_AFTER_MS = 10000,
    SPARE_DESCRIPTORS = 32,
};

struct connection {
    /* Its addresses are those that passed step 2. After a direct dial, the one that answered. */
    struct destination destination;
    enum connection_report report;
    char *proxy, *last_resort;
    struct stream *guest; /* until step 5 */
    int fd;               /* between steps 4 and 5 */

    /* What it may be waiting for. */
    struct approval_wait *approval;
    struct resolver_query *query;
    struct supervisor_question *question;
    struct dial *dial;
    struct proxy_dial *proxy_dial;

    struct filter_chain *chain; /* from step 3 on */
    char *broker_terms;         /* as they were then */
    struct udp_relay *udp;
    LIST_ENTRY(connection) sibling;
};

static LIST_HEAD(, connection) connections;
static size_t connection_count;

static const struct endpoint *endpoint_of(const struct connection *connection)
{
    return &connection->destination.target.endpoint;
}

static void tell_outcome(struct stream *guest, enum connect_outcome outcome)
{
    const uint8_t byte = (uint8_t)outcome;
    stream_write(guest, &byte, 1);
}

/* Owns the stream, which may be NULL. */
static void turn_away(struct stream *guest, enum connection_report report,
                      enum connect_outcome outcome)
{
    if (guest && report == CONNECTION_BY_OUTCOME) {
        tell_outcome(guest, outcome);
        stream_release(guest);
    } else {
        stream_close(guest);
    }
}

/* The guest hears the outcome if it still waits for one. */
static void end(struct connection *connection, enum connect_outcome outcome)
{
    LIST_REMOVE(connection, sibling);
    connection_count--;
    approval_cancel(connection->approval);
    resolver_cancel(connection->query);
    supervisor_cancel(connection->question);
    dial_cancel(connection->dial);
    proxy_dial_cancel(connection->proxy_dial);
    udp_relay_free(connection->udp);
    filter_chain_free(connection->chain);
    turn_away(connection->guest, connection->report, outcome);
    memory_close_at(&connection->fd);
    free(connection->broker_terms);
    free(connection->proxy);
    free(connection->last_resort);
    free(connection);
}

static void on_closed(void *context)
{
    end(context, CONNECT_REFUSED);
}

static void refuse(struct connection *connection, enum policy_verdict verdict)
{
    destination_note(&connection->destination, verdict);
    end(connection, CONNECT_REFUSED);
}

/*
 * A container's network stack keeps a connection half open for hours after the program has closed
 * it, if the server stays silent. Nothing tells that from a program that waits for a late reply, so
 * such a connection is ended only when its place is needed.
 */
static void make_room(void)
{
    struct connection *connection, *quietest = NULL;
    uint64_t longest = ABANDONED_AFTER_MS;
    LIST_FOREACH (connection, &connections, sibling) {
        const uint64_t quiet = connection->chain ? filter_chain_stuck_for(connection->chain) : 0;
        if (quiet >= longest) {
            longest = quiet;
            quietest = connection;
        }
    }
    if (quietest)
        on_closed(quietest);
}

/* Goes on with `next`, at once if there is no need to ask. */
static void ask_about_port(struct connection *connection, supervisor_answer *next)
{
    if (destination_may_be_host(&connection->destination))
        connection->question =
            supervisor_ask(EGRESS_ASK_PORT, endpoint_of(connection), next, connection);
    else
        next(connection, false, -1);
}

static bool permits_datagram(void *context, const char *data, size_t length)
{
    const struct connection *connection = context;
    return filter_chain_permits_datagram(connection->chain, data, length);
}

static void start_relay(void *context, bool port_leads_into_vm, int unused)
{
    static const struct flow_handler udp_handler = {permits_datagram, on_closed};
    (void)unused;
    struct connection *connection = context;
    const struct endpoint *endpoint = endpoint_of(connection);
    connection->question = NULL;
    if (port_leads_into_vm) {
        refuse(connection, VERDICT_OTHER_VM);
        return;
    }
    destination_note(&connection->destination, VERDICT_ALLOWED);
    struct stream *guest = connection->guest;
    connection->guest = NULL;
    if (connection->report == CONNECTION_BY_OUTCOME)
        tell_outcome(guest, CONNECT_DONE);
    const int fd = memory_take_fd(&connection->fd);
    const bool to_host = destination_may_be_host(&connection->destination);
    if (endpoint->transport == TRANSPORT_UDP)
        connection->udp = udp_relay_start(guest, fd, endpoint, to_host, &udp_handler, connection);
    else
        filter_chain_relay(connection->chain, guest, stream_from_fd(fd));
}

static void start_filters(struct connection *connection);

static bool has_no_direct_way(enum connect_outcome outcome)
{
    return outcome == CONNECT_NO_ANSWER || outcome == CONNECT_NO_ROUTE ||
           outcome == CONNECT_NO_NETWORK;
}

static void on_dialled(void *context, const struct dial_result *result)
{
    struct connection *connection = context;
    struct resolver_addresses *addresses = &connection->destination.addresses;
    connection->dial = NULL;
    connection->proxy_dial = NULL;
    if (result->outcome == CONNECT_DONE) {
        connection->fd = result->fd;
        if (!connection->proxy) {
            addresses->items[0] = addresses->items[result->chosen];
            addresses->count = 1;
        }
        ask_about_port(connection, start_relay);
    } else if (connection->last_resort && has_no_direct_way(result->outcome)) {
        connection->proxy = connection->last_resort;
        connection->last_resort = NULL;
        filter_chain_free(connection->chain);
        connection->chain = NULL;
        start_filters(connection);
    } else {
        destination_note(&connection->destination, result->verdict);
        end(connection, result->outcome);
        if (result->outcome == CONNECT_BUSY)
            make_room();
    }
}

static void start_dial(void *context)
{
    struct connection *connection = context;
    const struct endpoint *endpoint = endpoint_of(connection);
    const struct resolver_addresses *addresses = &connection->destination.addresses;
    const uint64_t patience = connection->last_resort ? LAST_RESORT_AFTER_MS : DIAL_TIMEOUT_MS;
    if (connection->proxy)
        connection->proxy_dial =
            proxy_dial_start(connection->proxy, endpoint, addresses, on_dialled, connection);
    else
        connection->dial = dial_start(addresses, endpoint, patience, on_dialled, connection);
}

/* A proxy looks the name up for itself, so nothing here can tell that it would not find the host.
 */
static bool may_reach_page_by_proxy(const struct connection *connection)
{
    return connection->proxy && destination_has_guarded_port(&connection->destination);
}

static void start_filters(struct connection *connection)
{
    static const struct filter_chain_handler handler = {start_dial, on_closed};
    struct filter_target *target = &connection->destination.target;
    if (may_reach_page_by_proxy(connection)) {
        refuse(connection, VERDICT_OWN_PAGE);
        return;
    }
    if (connection->proxy && proxy_takes_plain_http(connection->proxy, &target->endpoint))
        target->plain_proxy = connection->proxy;
    free(connection->broker_terms);
    connection->broker_terms = broker_terms_of_host(&current_rules()->broker, &target->endpoint);
    connection->chain = filter_chain_new(filter_table, target, &handler, connection);
}

static void choose_route(void *context, bool port_leads_into_vm, int unused)
{
    (void)unused;
    struct connection *connection = context;
    struct destination *destination = &connection->destination;
    const struct proxy_settings *settings = &current_rules()->proxy;
    connection->question = NULL;
    const enum policy_verdict refusal = destination_drop_refused(destination, port_leads_into_vm);
    const bool may_use_proxy = !destination->target.to_host;
    if (may_use_proxy)
        connection->proxy = proxy_for(settings, endpoint_of(connection));
    /* A proxy chooses among the addresses itself, so there all of them must pass. */
    if (refusal != VERDICT_ALLOWED && (connection->proxy || destination->addresses.count == 0)) {
        refuse(connection, refusal);
        return;
    }
    if (may_use_proxy && !connection->proxy && refusal == VERDICT_ALLOWED)
        connection->last_resort = proxy_of_last_resort(settings, endpoint_of(connection));
    start_filters(connection);
}

static void on_resolved(void *context, const struct resolver_answer *answer)
{
    struct connection *connection = context;
    struct destination *destination = &connection->destination;
    connection->query = NULL;
    destination->addresses = answer->addresses;
    /* The resolver has failed. Nothing has judged this address, so no proxy may be given it. */
    if (!destination->named && answer->addresses.count == 0)
        end(connection, CONNECT_NO_ANSWER);
    else if (connection->report == CONNECTION_BY_OUTCOME &&
             destination_is_own_loopback(destination))
        end(connection, CONNECT_OWN_LOOPBACK);
    else
        ask_about_port(connection, choose_route);
}

static void judge_name(struct connection *connection)
{
    const enum policy_verdict verdict = destination_judge_name(&connection->destination);
    if (verdict != VERDICT_ALLOWED) {
        refuse(connection, verdict);
    } else if (connection->destination.target.to_host) {
        connection->destination.addresses = resolver_loopback();
        ask_about_port(connection, choose_route);
    } else {
        connection->query = resolver_ask(RESOLVER_ADDRESSES, endpoint_of(connection)->host,
                                         on_resolved, connection);
    }
}

static void on_decided(void *context, enum policy_verdict verdict)
{
    struct connection *connection = context;
    connection->approval = NULL;
    connection->destination.approved = verdict == VERDICT_ALLOWED;
    if (connection->destination.approved)
        judge_name(connection);
    else
        refuse(connection, verdict);
}

static void ask_user(struct connection *connection)
{
    connection->approval = approval_ask(endpoint_of(connection), on_decided, connection);
    if (!connection->approval)
        refuse(connection, VERDICT_APPROVAL_LIMIT);
}

/* The resolver and yardd's answers need descriptors too, even while the connections are many. */
static bool is_full(void)
{
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return connection_count >= EGRESS_CONNECTION_LIMIT ||
           connection_count + SPARE_DESCRIPTORS >= files.rlim_cur;
}

void connection_open(struct stream *stream, const struct endpoint *endpoint,
                     enum connection_report report)
{
    if (is_full()) {
        verdicts_note(endpoint, VERDICT_CONNECTION_LIMIT);
        make_room();
    }
    if (is_full()) {
        turn_away(stream, report, CONNECT_BUSY);
        return;
    }
    struct connection *connection = memory_new(sizeof(*connection));
    *connection = (struct connection){
        .destination = destination_of(endpoint), .report = report, .guest = stream, .fd = -1};
    LIST_INSERT_HEAD(&connections, connection, sibling);
    connection_count++;
    if (destination_needs_approval(&connection->destination))
        ask_user(connection);
    else
        judge_name(connection);
}

static enum policy_verdict judge_again(struct connection *connection)
{
    const enum policy_verdict verdict = destination_judge_name(&connection->destination);
    /* Without a chain it has yet to take step 2, which will go by the new rules. */
    if (verdict != VERDICT_ALLOWED || !connection->chain)
        return verdict;
    if (may_reach_page_by_proxy(connection))
        return VERDICT_OWN_PAGE;
    return destination_judge_addresses(&connection->destination);
}

static void review_waiting(struct connection *connection)
{
    if (destination_needs_approval(&connection->destination))
        return;
    approval_cancel(connection->approval);
    connection->approval = NULL;
    judge_name(connection);
}

/* The client connects again, and then meets the broker with the new terms. */
static bool has_outlived_its_terms(const struct connection *connection)
{
    AUTO_FREE char *terms = broker_terms_of_host(&current_rules()->broker, endpoint_of(connection));
    return connection->chain && !text_equal(terms, connection->broker_terms);
}

static void review(struct connection *connection)
{
    destination_drop_needless_approval(&connection->destination);
    const enum policy_verdict verdict = judge_again(connection);
    if (verdict != VERDICT_ALLOWED)
        refuse(connection, verdict);
    else if (has_outlived_its_terms(connection))
        on_closed(connection);
}

void connection_review_all(void)
{
    for (struct connection *connection = LIST_FIRST(&connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, sibling);
        if (connection->approval)
            review_waiting(connection);
        else
            review(connection);
    }
}

void connection_close_all(void)
{
    for (struct connection *connection = LIST_FIRST(&connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, sibling);
        end(connection, CONNECT_NO_NETWORK);
    }
}

bool connection_any(void)
{
    return connection_count > 0;
}
