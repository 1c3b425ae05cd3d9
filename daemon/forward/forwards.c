#include "daemon/forward/forwards.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/loop/loop.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "daemon/forward/port_listener.h"

enum {
    FORWARD_LIMIT = 2048,
    RETRY_MS = 1000,
    LOW_PORT_SHIFT = 18000,
    /* Below the ephemeral range of both sides. */
    FIRST_RANDOM_PORT = 20000,
    RANDOM_PORTS = 12000,
};

struct forward {
    struct forwards *owner;
    struct endpoint guest;
    uint16_t host_port;
    struct port_listener *listeners[2]; /* both NULL while `problem` is set */
    int problem;
    bool listening;
    unsigned claims;
    LIST_ENTRY(forward) sibling;
};

struct forwards {
    struct port_listener_route route;
    const struct forwards_handler *handler;
    json_t *plan;
    struct stream *reports;
    struct buffer input;
    uint64_t sequence;
    struct timer *retry;
    LIST_HEAD(, forward) list;
    size_t count;
    LIST_ENTRY(forwards) sibling;
};

static LIST_HEAD(, forwards) everyone;

static struct forward *find(const struct forwards *forwards, enum transport transport,
                            uint16_t port)
{
    struct forward *forward;
    LIST_FOREACH (forward, &forwards->list, sibling)
        if (forward->guest.port == port && forward->guest.transport == transport)
            break;
    return forward;
}

static const struct forward *find_on_host(enum transport transport, uint16_t port)
{
    const struct forwards *forwards;
    const struct forward *forward;
    LIST_FOREACH (forwards, &everyone, sibling)
        LIST_FOREACH (forward, &forwards->list, sibling)
            if (!forward->problem && forward->host_port == port &&
                forward->guest.transport == transport)
                return forward;
    return NULL;
}

bool forwards_hold_port(enum transport transport, uint16_t host_port)
{
    return find_on_host(transport, host_port) != NULL;
}

static int try_listen(const char *host, uint16_t port, enum transport transport)
{
    struct address address;
    address_parse(host, &address);
    AUTO_CLOSE int fd = address_listen(&address, port, transport);
    return fd < 0 ? errno : 0;
}

uint16_t forwards_permitted_port(uint16_t port)
{
    return port < 1024 && try_listen("127.0.0.1", port, TRANSPORT_TCP) == EACCES
               ? port + LOW_PORT_SHIFT
               : port;
}

static void close_listeners(struct forward *forward)
{
    for (size_t i = 0; i < COUNT_OF(forward->listeners); i++) {
        port_listener_free(forward->listeners[i]);
        forward->listeners[i] = NULL;
    }
}

/* What listens on the guest's loopback stays on the host's, whatever `ports.bind` says. */
static void choose_addresses(const struct forward *forward, const char *hosts[2])
{
    struct address inside;
    address_parse(forward->guest.host, &inside);
    hosts[0] =
        address_is_any(&inside) ? json_text(forward->owner->plan, "ports.bind") : "127.0.0.1";
    hosts[1] = text_equal(hosts[0], "127.0.0.1") ? "::1"
               : text_equal(hosts[0], "0.0.0.0") ? "::"
               : text_equal(hosts[0], "::")      ? "0.0.0.0"
                                                 : "127.0.0.1";
}

static void open_listeners(struct forward *forward)
{
    struct forwards *owner = forward->owner;
    AUTO_FREE char *key = text_format("ports.remap.%u", forward->guest.port);
    const uint16_t remapped = (uint16_t)json_count(owner->plan, key),
                   wanted = remapped ? remapped : forward->guest.port;
    const char *hosts[2];
    choose_addresses(forward, hosts);
    forward->host_port = forwards_permitted_port(wanted);
    forward->problem = 0;
    for (size_t i = 0; i < COUNT_OF(hosts) && !forward->problem; i++) {
        forward->listeners[i] =
            port_listener_open(hosts[i], forward->host_port, &forward->guest, &owner->route);
        /* A host without IPv6 has no second address, and that is fine. */
        if (!forward->listeners[i] && (i == 0 || errno == EADDRINUSE))
            forward->problem = errno;
    }
    if (forward->problem) {
        close_listeners(forward);
        timer_set(owner->retry, RETRY_MS);
    } else if (forward->host_port != wanted) {
        AUTO_FREE char *text = text_format("this user may not open port %u, so it is on %u", wanted,
                                           forward->host_port);
        owner->handler->notice(owner->route.context, text);
    }
}

static void on_retry(void *context)
{
    const struct forwards *forwards = context;
    struct forward *forward;
    LIST_FOREACH (forward, &forwards->list, sibling)
        if (forward->problem)
            open_listeners(forward);
}

static bool is_ignored(const struct forwards *forwards, uint16_t port)
{
    return !json_at(forwards->plan, "ports") ||
           json_has_number(json_at(forwards->plan, "ports.ignore"), port);
}

static struct forward *find_or_add(struct forwards *forwards, const struct endpoint *guest)
{
    struct forward *forward = find(forwards, guest->transport, guest->port);
    if (forward || forwards->count == FORWARD_LIMIT || is_ignored(forwards, guest->port))
        return forward;
    forward = memory_new(sizeof(*forward));
    *forward = (struct forward){.owner = forwards, .guest = *guest};
    LIST_INSERT_HEAD(&forwards->list, forward, sibling);
    forwards->count++;
    open_listeners(forward);
    return forward;
}

static void sweep(struct forwards *forwards, bool all)
{
    for (struct forward *forward = LIST_FIRST(&forwards->list), *next; forward; forward = next) {
        next = LIST_NEXT(forward, sibling);
        if (!all && (forward->listening || forward->claims))
            continue;
        close_listeners(forward);
        LIST_REMOVE(forward, sibling);
        forwards->count--;
        free(forward);
    }
}

void forwards_update(struct forwards *forwards, const json_t *report)
{
    if (!report || json_count(report, "sequence") < forwards->sequence)
        return;
    forwards->sequence = json_count(report, "sequence");
    struct forward *forward;
    LIST_FOREACH (forward, &forwards->list, sibling)
        forward->listening = false;
    const json_t *listeners = json_at(report, "listeners");
    for (size_t i = 0; i < json_array_size(listeners) && i < (size_t)2 * FORWARD_LIMIT; i++) {
        struct endpoint guest;
        struct address address;
        if (!endpoint_parse(json_text_item(listeners, i), &guest) ||
            !address_parse(guest.host, &address) || !(forward = find_or_add(forwards, &guest)))
            continue;
        if (!forward->listening)
            forward->guest = guest;
        forward->listening = true;
    }
    sweep(forwards, false);
}

static void stop_following(void *context)
{
    struct forwards *forwards = context;
    stream_close(forwards->reports);
    buffer_free(&forwards->input);
    forwards->reports = NULL;
}

/* Each report is whole, so of several only the last counts. */
static void on_reports(void *context, const char *data, size_t length)
{
    struct forwards *forwards = context;
    struct error error;
    json_auto_t *latest = NULL;
    json_t *report;
    int found;
    buffer_add(&forwards->input, data, length);
    while ((found = control_take(&forwards->input, &report, &error)) > 0) {
        json_decref(latest);
        latest = report;
    }
    forwards_update(forwards, latest);
    if (found < 0)
        stop_following(forwards);
}

void forwards_follow(struct forwards *forwards)
{
    static const struct stream_handler handler = {on_reports, stop_following, NULL, stop_following};
    stop_following(forwards);
    forwards->sequence = 0;
    forwards->reports =
        forwards->plan ? agent_connection_open(forwards->route.agent, "listeners") : NULL;
    if (forwards->reports)
        stream_attach(forwards->reports, &handler, forwards);
}

void forwards_configure(struct forwards *forwards, json_t *plan)
{
    const bool same = json_equal(json_at(plan, "ports"), json_at(forwards->plan, "ports"));
    json_replace(&forwards->plan, plan);
    if (same)
        return;
    sweep(forwards, true);
    forwards_follow(forwards);
}

int forwards_claim(struct forwards *forwards, const struct endpoint *guest,
                   struct forwards_claim *claim)
{
    *claim = (struct forwards_claim){0};
    struct forward *forward = find_or_add(forwards, guest);
    if (!forward)
        return is_ignored(forwards, guest->port) ? 0 : EMFILE;
    if (forward->problem)
        open_listeners(forward);
    claim->listening = forward->listening;
    claim->host_port = forward->host_port;
    const int problem = forward->problem;
    const struct forward *other =
        problem ? find_on_host(guest->transport, forward->host_port) : NULL;
    if (other)
        claim->holder =
            text_format("the yard project %s (%s)", json_text(other->owner->plan, "project.name"),
                        json_text(other->owner->plan, "project.path"));
    forward->claims += !problem;
    sweep(forwards, false);
    return problem;
}

void forwards_unclaim(struct forwards *forwards, const struct endpoint *guest)
{
    struct forward *forward = find(forwards, guest->transport, guest->port);
    if (forward && forward->claims)
        forward->claims--;
    sweep(forwards, false);
}

static bool is_free(const struct forwards *forwards, uint16_t port)
{
    for (enum transport transport = TRANSPORT_TCP; transport <= TRANSPORT_UDP; transport++)
        if (find(forwards, transport, port) || try_listen("0.0.0.0", port, transport) ||
            try_listen("::", port, transport) == EADDRINUSE)
            return false;
    return !is_ignored(forwards, port);
}

/* One counter for all VMs, so that a port is not given out again before its container starts. */
uint16_t forwards_find_free(const struct forwards *forwards, unsigned count)
{
    static uint64_t next;
    if (!next)
        next = uv_hrtime();
    unsigned run = 0;
    for (unsigned tried = 0; tried < RANDOM_PORTS; tried++) {
        const uint16_t port = (uint16_t)(FIRST_RANDOM_PORT + next++ % RANDOM_PORTS);
        run = !is_free(forwards, port) ? 0 : port == FIRST_RANDOM_PORT ? 1 : run + 1;
        if (run == count)
            return (uint16_t)(port + 1 - count);
    }
    return 0;
}

static json_t *describe(const struct forward *forward)
{
    const char *hosts[2];
    choose_addresses(forward, hosts);
    json_t *addresses = json_array();
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (forward->listeners[i])
            json_array_append_new(addresses, json_string(hosts[i]));
    json_t *note = json_string("");
    if (forward->problem || forward->host_port == forward->guest.port + LOW_PORT_SHIFT) {
        json_decref(note);
        note =
            forward->problem
                ? json_sprintf("host port %u: %s", forward->host_port, strerror(forward->problem))
                : json_sprintf("this user may not open port %u", forward->guest.port);
    }
    return json_pack("{ss si so so so}", "transport", transport_name(forward->guest.transport),
                     "guest_port", forward->guest.port, "host_port",
                     forward->problem ? json_null() : json_integer(forward->host_port),
                     "host_addresses", addresses, "note", note);
}

json_t *forwards_list(const struct forwards *forwards)
{
    json_t *list = json_array();
    const struct forward *forward;
    LIST_FOREACH (forward, &forwards->list, sibling) {
        size_t position = 0;
        while (position < json_array_size(list) &&
               json_count(json_array_get(list, position), "guest_port") < forward->guest.port)
            position++;
        json_array_insert_new(list, position, describe(forward));
    }
    return list;
}

struct forwards *forwards_new(struct agent_connection *agent,
                              const struct forwards_handler *handler, void *context)
{
    struct forwards *forwards = memory_new(sizeof(*forwards));
    *forwards = (struct forwards){.route = {agent, handler->connection, context},
                                  .handler = handler,
                                  .retry = timer_new(on_retry, forwards)};
    LIST_INSERT_HEAD(&everyone, forwards, sibling);
    return forwards;
}

void forwards_free(struct forwards *forwards)
{
    forwards_configure(forwards, NULL);
    LIST_REMOVE(forwards, sibling);
    timer_free(forwards->retry);
    free(forwards);
}
