/*
 * One connection out of a guest, step by step:
 *
 *   1. Its name is judged, before any look-up can carry that name out.
 *   2. Each of its addresses is judged.
 *   3. The filters see its target.
 *   4. It is dialled, directly or through the proxy.
 *   5. Its bytes go through the filters.
 *
 * If it may lead to the host, yardd is asked whether that port is forwarded into a VM: before step
 * 2, and again after step 4, since the answer can change at any time. When the rules change, the
 * connection is judged again at whatever step it has reached.
 */
#include "egress/connection.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "common/protocol/channel.h"
#include "common/text.h"
#include "egress/current_rules.h"
#include "egress/filters/chain.h"
#include "egress/filters/table.h"
#include "egress/net/proxy.h"
#include "egress/net/proxy_dial.h"
#include "egress/net/udp_relay.h"
#include "egress/resolver/resolver.h"
#include "egress/supervisor/supervisor.h"
#include "egress/supervisor/verdicts.h"

enum {
    CONNECTION_LIMIT = 512
};

struct connection {
    struct filter_target target;
    bool named;
    /* Those that passed step 2. After a direct dial, only the one that answered. */
    struct resolver_addresses addresses;
    char *proxy;
    struct stream *guest; /* until step 5 */
    int fd;               /* between steps 4 and 5 */

    /* What it may be waiting for. */
    struct resolver_query *query;
    struct supervisor_question *question;
    struct dial *dial;
    struct proxy_dial *proxy_dial;

    struct filter_chain *chain; /* from step 3 on */
    struct udp_relay *udp;
    LIST_ENTRY(connection) sibling;
};

static LIST_HEAD(, connection) connections;
static size_t connection_count;

static void close_connection(void *context)
{
    struct connection *connection = context;
    LIST_REMOVE(connection, sibling);
    connection_count--;
    resolver_cancel(connection->query);
    supervisor_cancel(connection->question);
    dial_cancel(connection->dial);
    proxy_dial_cancel(connection->proxy_dial);
    udp_relay_free(connection->udp);
    filter_chain_free(connection->chain);
    stream_close(connection->guest);
    memory_close_at(&connection->fd);
    free(connection->proxy);
    free(connection);
}

/* The log has VERDICT_ALLOWED for a destination that was permitted and did not answer. */
static void cut(struct connection *connection, enum policy_verdict verdict)
{
    verdicts_note(&connection->target.endpoint, verdict);
    close_connection(connection);
}

static enum policy_verdict judge_name(const struct connection *connection)
{
    const struct endpoint *endpoint = &connection->target.endpoint;
    if (connection->target.to_host)
        return current_rules_have_host_port(endpoint->port) ? VERDICT_ALLOWED : VERDICT_LOOPBACK;
    if (!connection->named)
        return VERDICT_ALLOWED;
    return policy_check_name(&current_rules()->policy, endpoint->host, endpoint->port);
}

static enum policy_verdict judge_address(const struct connection *connection,
                                         const struct resolver_address *item)
{
    const struct endpoint *endpoint = &connection->target.endpoint;
    if (connection->target.to_host)
        return judge_name(connection);
    const char *name = connection->named ? endpoint->host : NULL;
    return policy_check_address(&current_rules()->policy, name, &item->address, endpoint->port,
                                item->host_owned);
}

static bool is_on_host(const struct connection *connection, const struct resolver_address *item)
{
    return connection->target.to_host || item->host_owned;
}

static bool may_lead_to_host(const struct connection *connection)
{
    for (size_t i = 0; i < connection->addresses.count; i++)
        if (is_on_host(connection, &connection->addresses.items[i]))
            return true;
    return false;
}

/* Goes on with `next`, at once if there is no need to ask. */
static void ask_about_port(struct connection *connection, supervisor_answer *next)
{
    if (may_lead_to_host(connection))
        connection->question =
            supervisor_ask(EGRESS_ASK_PORT, &connection->target.endpoint, next, connection);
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
    static const struct flow_handler udp_handler = {permits_datagram, close_connection};
    (void)unused;
    struct connection *connection = context;
    const struct endpoint *endpoint = &connection->target.endpoint;
    connection->question = NULL;
    if (port_leads_into_vm) {
        cut(connection, VERDICT_OTHER_VM);
        return;
    }
    verdicts_note(endpoint, VERDICT_ALLOWED);
    struct stream *guest = connection->guest;
    connection->guest = NULL;
    const int fd = memory_take_fd(&connection->fd);
    if (endpoint->transport == TRANSPORT_UDP)
        connection->udp = udp_relay_start(guest, fd, endpoint, may_lead_to_host(connection),
                                          &udp_handler, connection);
    else
        filter_chain_relay(connection->chain, guest, stream_from_fd(fd));
}

static void on_dialled(void *context, int fd, size_t chosen)
{
    struct connection *connection = context;
    connection->dial = NULL;
    connection->proxy_dial = NULL;
    connection->fd = fd;
    if (fd < 0) {
        cut(connection, VERDICT_ALLOWED);
        return;
    }
    if (!connection->proxy) {
        connection->addresses.items[0] = connection->addresses.items[chosen];
        connection->addresses.count = 1;
    }
    ask_about_port(connection, start_relay);
}

static void start_dial(void *context)
{
    struct connection *connection = context;
    const struct endpoint *endpoint = &connection->target.endpoint;
    if (connection->proxy)
        connection->proxy_dial = proxy_dial_start(connection->proxy, endpoint,
                                                  &connection->addresses, on_dialled, connection);
    else
        connection->dial = dial_start(&connection->addresses, endpoint, on_dialled, connection);
}

/* Gives the verdict on one that it dropped, if it dropped any. */
static enum policy_verdict drop_refused_addresses(struct connection *connection,
                                                  bool port_leads_into_vm)
{
    struct resolver_addresses *addresses = &connection->addresses;
    enum policy_verdict refusal = VERDICT_ALLOWED;
    size_t kept = 0;
    for (size_t i = 0; i < addresses->count; i++) {
        const struct resolver_address item = addresses->items[i];
        enum policy_verdict verdict = judge_address(connection, &item);
        if (port_leads_into_vm && is_on_host(connection, &item))
            verdict = VERDICT_OTHER_VM;
        if (verdict == VERDICT_ALLOWED)
            addresses->items[kept++] = item;
        else
            refusal = verdict;
    }
    addresses->count = kept;
    return refusal;
}

static void choose_route(void *context, bool port_leads_into_vm, int unused)
{
    static const struct filter_chain_handler handler = {start_dial, close_connection};
    (void)unused;
    struct connection *connection = context;
    struct filter_target *target = &connection->target;
    connection->question = NULL;
    const enum policy_verdict refusal = drop_refused_addresses(connection, port_leads_into_vm);
    if (!target->to_host)
        connection->proxy = proxy_for(&current_rules()->proxy, &target->endpoint);
    /* A proxy chooses among the addresses itself, so there all of them must pass. */
    if (connection->proxy ? refusal != VERDICT_ALLOWED : connection->addresses.count == 0) {
        cut(connection, refusal);
        return;
    }
    if (connection->proxy && proxy_takes_plain_http(connection->proxy, &target->endpoint))
        target->plain_proxy = connection->proxy;
    connection->chain = filter_chain_new(filter_table, target, &handler, connection);
}

static void on_resolved(void *context, const struct resolver_answer *answer)
{
    struct connection *connection = context;
    connection->query = NULL;
    connection->addresses = answer->addresses;
    /* The resolver has failed. Nothing has judged this address, so no proxy may be given it. */
    if (!connection->named && answer->addresses.count == 0)
        close_connection(connection);
    else
        ask_about_port(connection, choose_route);
}

void connection_open(struct stream *stream, const struct endpoint *endpoint)
{
    if (connection_count >= CONNECTION_LIMIT) {
        stream_close(stream);
        return;
    }
    struct address address;
    struct connection *connection = memory_new(sizeof(*connection));
    *connection = (struct connection){
        .target.endpoint = *endpoint,
        .target.to_host = text_equal(endpoint->host, GUEST_HOST_NAME),
        .target.rules = current_rules(),
        .named = !address_parse(endpoint->host, &address),
        .guest = stream,
        .fd = -1,
    };
    LIST_INSERT_HEAD(&connections, connection, sibling);
    connection_count++;

    const enum policy_verdict verdict = judge_name(connection);
    if (verdict != VERDICT_ALLOWED) {
        cut(connection, verdict);
    } else if (connection->target.to_host) {
        connection->addresses = resolver_loopback();
        ask_about_port(connection, choose_route);
    } else {
        connection->query =
            resolver_ask(RESOLVER_ADDRESSES, endpoint->host, on_resolved, connection);
    }
}

static enum policy_verdict judge_again(const struct connection *connection)
{
    /* Without a chain it has yet to take step 2, which will go by the new rules. */
    const size_t judged = connection->chain ? connection->addresses.count : 0;
    enum policy_verdict verdict = judge_name(connection);
    for (size_t i = 0; i < judged && verdict == VERDICT_ALLOWED; i++)
        verdict = judge_address(connection, &connection->addresses.items[i]);
    return verdict;
}

void connection_review_all(void)
{
    for (struct connection *connection = LIST_FIRST(&connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, sibling);
        const enum policy_verdict verdict = judge_again(connection);
        if (verdict != VERDICT_ALLOWED)
            cut(connection, verdict);
    }
}

void connection_close_all(void)
{
    for (struct connection *connection = LIST_FIRST(&connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, sibling);
        close_connection(connection);
    }
}

bool connection_any(void)
{
    return connection_count > 0;
}
