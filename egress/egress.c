#include "egress/egress.h"

#include <stdlib.h>
#include <string.h>

#include "common/loop/loop.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "config/plan.h"
#include "egress/internal.h"

static void rebuild(struct egress *egress)
{
    struct policy *policy = &egress->policy;
    policy_free(policy);
    plan_policy(egress->plan, policy);

    /* Timers stand still while the host sleeps, so the wait for an expiry goes in short steps. */
    uint64_t wait = 0;
    size_t index;
    json_t *grant;
    json_array_foreach (egress->grants, index, grant) {
        const int64_t until = (int64_t)json_count(grant, "until"), left = until - clock_wall();
        struct error ignored;
        if (until && left <= 0)
            continue;
        policy_add(policy, json_text(grant, "rule"),
                   json_flag(grant, "allow") ? POLICY_ALLOW : POLICY_DENY, &ignored);
        if (until && (!wait || (uint64_t)left < wait))
            wait = left < 5000 ? (uint64_t)left + 1 : 5000;
    }
    if (wait)
        timer_set(egress->expiry, wait);
    connection_review_all(egress);
}

static void on_expiry(void *context)
{
    struct egress *egress = context;
    const size_t before = egress->policy.count;
    rebuild(egress);
    if (egress->policy.count != before && egress->expired)
        egress->expired(egress->context);
}

struct egress *egress_new(const char *log_path, void (*expired)(void *context), void *context)
{
    struct egress *egress = memory_new(sizeof(*egress));
    *egress = (struct egress){.log = netlog_new(log_path),
                              .expiry = timer_new(on_expiry, egress),
                              .expired = expired,
                              .context = context,
                              .holders = 1};
    return egress;
}

void egress_configure(struct egress *egress, json_t *plan, json_t *grants, json_t *settings)
{
    json_replace(&egress->plan, plan);
    json_replace(&egress->grants, grants);
    json_replace(&egress->settings, settings);
    rebuild(egress);
}

/* The guest's own firewall has refused this. It counts only if the policy agrees. */
static void note_refusal(const struct egress *egress, const char *target)
{
    struct endpoint endpoint;
    struct address address;
    if (!endpoint_parse(target, &endpoint) || !address_parse(endpoint.host, &address))
        return;
    const enum policy_verdict verdict =
        policy_check_address(&egress->policy, NULL, &address, endpoint.port, false);
    if (verdict != VERDICT_ALLOWED)
        netlog_add(egress->log, &endpoint, verdict);
}

void egress_accept(void *context, struct stream *stream, const char *target)
{
    struct egress *egress = context;
    struct endpoint endpoint;
    if (text_starts(target, "resolve ")) {
        lookup_serve(egress, stream, target + strlen("resolve "));
    } else if (text_equal(target, "ssh-agent")) {
        connection_open_agent(egress, stream);
    } else if (endpoint_parse(target, &endpoint)) {
        connection_open(egress, stream, &endpoint);
    } else {
        if (text_starts(target, "refused "))
            note_refusal(egress, target + strlen("refused "));
        stream_close(stream);
    }
}

void egress_open_control_port(struct egress *egress, uint16_t port)
{
    enum {
        CONTROL_MS = 60000
    };
    egress->control_port = port;
    egress->control_until = clock_now() + CONTROL_MS;
}

bool egress_has_host_port(const struct egress *egress, uint16_t port)
{
    if (port == egress->control_port && clock_now() < egress->control_until)
        return true;
    return json_has_number(json_at(egress->plan, "network.hostPorts"), port);
}

const struct policy *egress_policy(const struct egress *egress)
{
    return &egress->policy;
}

struct netlog *egress_log(const struct egress *egress)
{
    return egress->log;
}

void egress_release(struct egress *egress)
{
    if (--egress->holders)
        return;
    netlog_free(egress->log);
    timer_free(egress->expiry);
    policy_free(&egress->policy);
    free(egress);
}

void egress_free(struct egress *egress)
{
    egress->expired = NULL;
    egress_configure(egress, NULL, NULL, NULL);
    egress_release(egress);
}
