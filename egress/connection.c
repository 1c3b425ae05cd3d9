/*
 * One connection out of a guest. A name is judged before it is looked up, each of its addresses
 * before it is dialled, and the chosen one again afterwards and whenever the policy changes.
 * Looking up and dialling block, so each takes a thread; the connection limit bounds those too.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/flow.h"
#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/os/io.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "daemon/forward/forwards.h"
#include "egress/dial.h"
#include "egress/inspect.h"
#include "egress/internal.h"
#include "egress/proxy.h"

struct connection {
    struct egress *egress;
    struct endpoint endpoint; /* its port is 0 for the SSH agent */
    bool named, to_host;
    struct dial_targets targets;
    size_t chosen;
    char *proxy;
    int fd;
    struct stream *stream; /* until there is a relay or a flow */
    struct relay *relay;
    struct flow *flow;
    struct inspector *inspector;
    LIST_ENTRY(connection) sibling;
};

static void forget(void *context)
{
    struct connection *connection = context;
    LIST_REMOVE(connection, sibling);
    connection->egress->connection_count--;
    egress_release(connection->egress);
    stream_close(connection->stream);
    inspector_free(connection->inspector);
    memory_close_at(&connection->fd);
    free(connection->proxy);
    free(connection);
}

static void cut(struct connection *connection, enum policy_verdict verdict)
{
    if (connection->endpoint.port)
        netlog_add(connection->egress->log, &connection->endpoint, verdict);
    if (connection->relay)
        relay_stop(connection->relay);
    if (connection->flow)
        flow_free(connection->flow);
    forget(connection);
}

static bool agent_is_offered(const struct egress *egress)
{
    return json_flag(egress->plan, "ssh.forwardAgent");
}

static enum policy_verdict judge_name(const struct connection *connection)
{
    const struct endpoint *endpoint = &connection->endpoint;
    if (!endpoint->port)
        return agent_is_offered(connection->egress) ? VERDICT_ALLOWED : VERDICT_DENIED;
    if (connection->to_host)
        return egress_has_host_port(connection->egress, endpoint->port) ? VERDICT_ALLOWED
                                                                        : VERDICT_LOOPBACK;
    return connection->named
               ? policy_check_name(&connection->egress->policy, endpoint->host, endpoint->port)
               : VERDICT_ALLOWED;
}

static enum policy_verdict judge(const struct connection *connection, size_t index)
{
    const struct endpoint *endpoint = &connection->endpoint;
    const struct dial_target *target = &connection->targets.items[index];
    if (index >= connection->targets.count)
        return judge_name(connection);
    if ((connection->to_host || target->host_owned) &&
        forwards_hold_port(endpoint->transport, endpoint->port))
        return VERDICT_OTHER_VM;
    if (connection->to_host)
        return judge_name(connection);
    return policy_check_address(&connection->egress->policy,
                                connection->named ? endpoint->host : NULL, &target->address,
                                endpoint->port, target->host_owned);
}

void connection_review_all(struct egress *egress)
{
    for (struct connection *connection = LIST_FIRST(&egress->connections), *next; connection;
         connection = next) {
        next = LIST_NEXT(connection, sibling);
        const enum policy_verdict verdict =
            connection->stream ? VERDICT_ALLOWED : judge(connection, connection->chosen);
        if (verdict != VERDICT_ALLOWED)
            cut(connection, verdict);
    }
}

static bool is_watched(const struct connection *connection)
{
    return connection->egress->policy.mode == POLICY_ALLOWLIST && !connection->to_host;
}

/* A permitted address may serve many sites, so the site that the client names must be listed too.
 */
static bool permits_site(void *context, const char *host)
{
    const struct connection *connection = context;
    struct endpoint site = connection->endpoint;
    struct address address;
    if (!is_watched(connection) || text_equal(host, site.host))
        return true;
    enum policy_verdict verdict = VERDICT_UNREADABLE;
    if (host) {
        const struct policy *policy = &connection->egress->policy;
        text_store(site.host, sizeof(site.host), host);
        verdict = address_parse(host, &address)
                      ? policy_check_address(policy, NULL, &address, site.port, false)
                      : policy_check_name(policy, host, site.port);
    }
    if (verdict != VERDICT_ALLOWED)
        netlog_add(connection->egress->log, &site, verdict);
    return verdict == VERDICT_ALLOWED;
}

static void on_client_data(void *context, const char *data, size_t length)
{
    struct connection *connection = context;
    AUTO_BUFFER struct buffer checked = {0};
    if (inspector_feed(connection->inspector, data, length, &checked)) {
        relay_to_server(connection->relay, checked.data, checked.length);
    } else {
        relay_stop(connection->relay);
        forget(connection);
    }
}

static void on_server_data(void *context, const char *data, size_t length)
{
    const struct connection *connection = context;
    if (connection->inspector)
        inspector_overhear(connection->inspector, data, length);
}

/* QUIC encrypts its server name. Refused, a client falls back to TCP, where the name is read. */
static bool on_datagram(void *context, const char *data, size_t length)
{
    const struct connection *connection = context;
    const bool web = connection->endpoint.port == 80 || connection->endpoint.port == 443;
    const bool quic =
        length >= 1200 && ((uint8_t)data[0] & 0x80) &&
        (memcmp(data + 1, "\0\0\0\1", 4) == 0 || memcmp(data + 1, "\x6b\x33\x43\xcf", 4) == 0);
    return (!web && !quic) || permits_site(context, NULL);
}

static void dial(void *context)
{
    struct connection *connection = context;
    if (connection->proxy)
        connection->fd = proxy_connect(connection->proxy, &connection->endpoint);
    else
        connection->fd =
            dial_first(&connection->targets, &connection->endpoint, &connection->chosen);
}

static void on_dialled(void *context)
{
    static const struct flow_handler flow_handler = {on_datagram, forget};
    struct connection *connection = context;
    const enum policy_verdict verdict = judge(connection, connection->chosen);
    if (verdict != VERDICT_ALLOWED || connection->fd < 0) {
        cut(connection, verdict);
        return;
    }
    const struct endpoint *endpoint = &connection->endpoint;
    struct stream *stream = connection->stream;
    connection->stream = NULL;
    netlog_add(connection->egress->log, endpoint, VERDICT_ALLOWED);
    if (endpoint->transport == TRANSPORT_UDP) {
        connection->flow =
            flow_to_socket(stream, memory_take_fd(&connection->fd), &flow_handler, connection);
        return;
    }
    const bool rewritten = connection->proxy && proxy_takes_plain_http(connection->proxy, endpoint);
    if (is_watched(connection) || rewritten)
        connection->inspector =
            inspector_new(endpoint, rewritten ? connection->proxy : NULL, permits_site, connection);
    const struct relay_hooks hooks = {.from_client = connection->inspector ? on_client_data : NULL,
                                      .from_server = on_server_data,
                                      .closed = forget};
    connection->relay =
        relay_start(stream, stream_from_fd(memory_take_fd(&connection->fd)), &hooks, connection);
}

static void resolve(void *context)
{
    struct connection *connection = context;
    dial_resolve(connection->to_host ? "localhost" : connection->endpoint.host,
                 &connection->targets);
}

static void on_resolved(void *context)
{
    struct connection *connection = context;
    struct dial_targets *targets = &connection->targets;
    enum policy_verdict refusal = VERDICT_ALLOWED;
    size_t kept = 0;
    for (size_t i = 0; i < targets->count; i++) {
        const enum policy_verdict verdict = judge(connection, i);
        if (verdict == VERDICT_ALLOWED)
            targets->items[kept++] = targets->items[i];
        else
            refusal = verdict;
    }
    targets->count = kept;
    if (!connection->to_host)
        connection->proxy = proxy_for(connection->egress->settings, &connection->endpoint);
    /* A proxy chooses among the addresses itself, so there all of them must pass. */
    if (connection->proxy ? refusal != VERDICT_ALLOWED : kept == 0)
        cut(connection, refusal);
    else
        loop_job(dial, on_dialled, connection);
}

static struct connection *admit(struct egress *egress, struct stream *stream,
                                const struct endpoint *endpoint)
{
    if (egress->connection_count >= EGRESS_CONNECTION_LIMIT) {
        stream_close(stream);
        return NULL;
    }
    struct address address;
    struct connection *connection = memory_new(sizeof(*connection));
    *connection = (struct connection){
        .egress = egress,
        .endpoint = *endpoint,
        .stream = stream,
        .fd = -1,
        .named = !address_parse(endpoint->host, &address),
        .to_host = text_equal(endpoint->host, GUEST_HOST_NAME),
    };
    LIST_INSERT_HEAD(&egress->connections, connection, sibling);
    egress->connection_count++;
    egress->holders++;
    const enum policy_verdict verdict = judge_name(connection);
    if (verdict == VERDICT_ALLOWED)
        return connection;
    cut(connection, verdict);
    return NULL;
}

void connection_open(struct egress *egress, struct stream *stream, const struct endpoint *endpoint)
{
    struct connection *connection = admit(egress, stream, endpoint);
    if (connection)
        loop_job(resolve, on_resolved, connection);
}

void connection_open_agent(struct egress *egress, struct stream *stream)
{
    struct connection *connection = admit(egress, stream, &(struct endpoint){0});
    if (!connection)
        return;
    const char *path = json_text(egress->settings, "SSH_AUTH_SOCK");
    const int fd = *path ? io_connect(path, IO_NONBLOCKING) : -1;
    if (fd < 0) {
        forget(connection);
        return;
    }
    connection->stream = NULL;
    connection->relay = relay_start(stream, stream_from_fd(fd),
                                    &(struct relay_hooks){.closed = forget}, connection);
}
