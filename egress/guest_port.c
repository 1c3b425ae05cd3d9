/*
 * An agent that dies in the middle of a frame leaves the port open and out of step, which only a
 * ping shows. An agent that sends nothing cannot die in a frame. So the port is pinged while the
 * guest uses it and for a little longer, and an idle process has no timer at all.
 */
#include "egress/guest_port.h"

#include <string.h>

#include "common/loop/greeting.h"
#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "egress/cache/cache_link.h"
#include "egress/connection.h"
#include "egress/current_rules.h"
#include "egress/lookup.h"
#include "egress/ssh_agent.h"
#include "egress/supervisor/supervisor.h"
#include "egress/supervisor/verdicts.h"

enum {
    /* More than both limits together, so that this process sees what is past them. */
    STREAM_LIMIT = 2 * EGRESS_CONNECTION_LIMIT,
    HEARTBEAT_MS = 30000,
    SILENT_BEATS_LIMIT = 4, /* a guest on a busy host may be slow */
    IDLE_BEATS_LIMIT = 2,
};

static struct {
    uint32_t serial;
    struct greeting *greeting; /* until the guest answers */
    struct mux *mux;           /* afterwards */
    struct timer *heartbeat;   /* NULL while the port is idle */
    unsigned silent_beats, idle_beats;
    bool said_power_off;
} port;

static void tell_yardd(enum egress_message_type type)
{
    supervisor_send(&(struct egress_message){.type = type, .serial = port.serial});
}

static void stop_heartbeat(void)
{
    timer_free(port.heartbeat);
    port.heartbeat = NULL;
    port.silent_beats = 0;
}

void guest_port_disconnect(void)
{
    cache_link_close_all();
    connection_close_all();
    ssh_agent_close_all();
    greeting_cancel(port.greeting);
    mux_free(port.mux);
    stop_heartbeat();
    port.greeting = NULL;
    port.mux = NULL;
}

static void on_lost(void *context, const char *reason)
{
    (void)context, (void)reason;
    guest_port_disconnect();
    tell_yardd(EGRESS_LOST);
}

static void on_heartbeat(void *context)
{
    (void)context;
    if (mux_ping(port.mux)) {
        port.silent_beats = 0;
        const bool is_used = connection_any() || ssh_agent_any() || cache_link_any();
        port.idle_beats = is_used ? 0 : port.idle_beats + 1;
    } else {
        port.silent_beats++;
    }
    if (port.silent_beats == SILENT_BEATS_LIMIT)
        on_lost(NULL, "it is silent");
    else if (port.idle_beats == IDLE_BEATS_LIMIT)
        stop_heartbeat();
    else
        timer_set(port.heartbeat, HEARTBEAT_MS);
}

static void note_use(void)
{
    port.idle_beats = 0;
    if (port.heartbeat)
        return;
    port.heartbeat = timer_new(on_heartbeat, NULL);
    timer_set(port.heartbeat, HEARTBEAT_MS);
}

/* The guest's own firewall has refused this. It counts only if the policy agrees. */
static void note_refusal(const char *target)
{
    struct endpoint endpoint;
    struct address address;
    if (!endpoint_parse(target, &endpoint))
        return;
    if (!address_parse(endpoint.host, &address))
        return;
    const enum policy_verdict verdict =
        policy_check_address(&current_rules()->policy, NULL, &address, endpoint.port, false);
    if (verdict != VERDICT_ALLOWED)
        verdicts_note(&endpoint, verdict);
}

/* Only once, so that a guest cannot make this process hold ever more messages for yardd. */
static void note_power_off(void)
{
    if (!port.said_power_off)
        tell_yardd(EGRESS_POWER_OFF);
    port.said_power_off = true;
}

/* What follows the prefix, or NULL if the target has another. */
static const char *after(const char *target, const char *prefix)
{
    return text_starts(target, prefix) ? target + strlen(prefix) : NULL;
}

void guest_port_serve(struct stream *stream, const char *target)
{
    struct endpoint endpoint;
    const char *wanted = after(target, CHANNEL_CONNECT);
    const char *mirrored = after(target, CHANNEL_IMAGE_CACHE);
    if (wanted && endpoint_parse(wanted, &endpoint)) {
        connection_open(stream, &endpoint, CONNECTION_BY_OUTCOME);
    } else if (mirrored && endpoint_parse(mirrored, &endpoint)) {
        cache_link_open(stream, &endpoint);
    } else if (endpoint_parse(target, &endpoint)) {
        connection_open(stream, &endpoint, CONNECTION_BY_RESET);
    } else if (after(target, CHANNEL_LOOKUP)) {
        lookup_serve(stream, after(target, CHANNEL_LOOKUP), LOOKUP_BY_FINDING);
    } else if (after(target, "resolve ")) {
        lookup_serve(stream, after(target, "resolve "), LOOKUP_BY_CODE);
    } else if (text_equal(target, "ssh-agent")) {
        ssh_agent_open(stream);
    } else {
        if (after(target, "refused "))
            note_refusal(after(target, "refused "));
        if (text_equal(target, CHANNEL_POWER_OFF))
            note_power_off();
        stream_close(stream);
    }
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    (void)context;
    /* A mux that has been freed can still report what it had received. */
    if (!port.mux) {
        stream_close(stream);
        return;
    }
    note_use();
    guest_port_serve(stream, target);
}

static void on_answered(void *context, struct stream *stream, const struct buffer *early)
{
    static const struct mux_handler handler = {on_opened, on_lost};
    (void)context;
    port.greeting = NULL;
    port.mux = mux_new(stream, early, STREAM_LIMIT, &handler, NULL);
    note_use();
    tell_yardd(EGRESS_CONNECTED);
}

static void on_unanswered(void *context)
{
    (void)context;
    port.greeting = NULL;
    tell_yardd(EGRESS_UNANSWERED);
}

static void on_greeting_failed(void *context)
{
    (void)context;
    port.greeting = NULL;
    tell_yardd(EGRESS_LOST);
}

void guest_port_connect(int fd, uint32_t serial, unsigned unanswered)
{
    static const struct greeting_handler handler = {on_answered, on_unanswered, on_greeting_failed};
    guest_port_disconnect();
    port.serial = serial;
    port.said_power_off = false;
    if (fd < 0)
        tell_yardd(EGRESS_LOST);
    else
        port.greeting = greeting_start(fd, unanswered, &handler, NULL);
}
