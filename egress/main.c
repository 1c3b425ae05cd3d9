/*
 * yard-egress: one for each running VM. It alone reads what the guest sends out, and it decides
 * where that may go. yardd starts it, and on demand also as the resolver process and
 * as the process of the image cache.
 */
#include <stdio.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/text.h"
#include "egress/approval.h"
#include "egress/cache/cache_link.h"
#include "egress/cache/service.h"
#include "egress/confinement.h"
#include "egress/connection.h"
#include "egress/current_rules.h"
#include "egress/guest_port.h"
#include "egress/lookup.h"
#include "egress/resolver/service.h"
#include "egress/ssh_agent.h"
#include "egress/supervisor/secret_uses.h"
#include "egress/supervisor/supervisor.h"
#include "egress/supervisor/traffic.h"
#include "egress/supervisor/verdicts.h"

static void confirm(void)
{
    verdicts_flush();
    secret_uses_flush();
    supervisor_send(&(struct egress_message){.type = EGRESS_DONE});
}

static void apply_rules(const struct egress_rules *rules)
{
    current_rules_replace(rules);
    connection_review_all();
    lookup_review_all();
    cache_link_review_all();
    if (!rules->ssh_agent_socket)
        ssh_agent_close_all();
}

static void carry_out(const struct egress_message *order, int fd)
{
    switch (order->type) {
    case EGRESS_SET_RULES:
        apply_rules(order->rules);
        confirm();
        break;
    case EGRESS_SET_CONTROL_PORT:
        current_rules_open_control_port(order->endpoint.port, order->number);
        confirm();
        break;
    case EGRESS_FLUSH_LOG:
        confirm();
        break;
    case EGRESS_CONNECT:
        guest_port_connect(fd, order->serial, order->number);
        break;
    case EGRESS_DISCONNECT:
        guest_port_disconnect();
        break;
    case EGRESS_DECIDED:
        approval_decide(&order->endpoint, order->verdict);
        break;
    case EGRESS_REPORT_TRAFFIC:
        traffic_report();
        break;
    default:
        break;
    }
}

static int run_filter(struct error *error)
{
    if (confinement_enter(CONFINEMENT_FILTER, EGRESS_DESCRIPTORS_FD + 1, error) < 0)
        return error_wrap(error, "it cannot confine itself, and so does not run");
    loop_open();
    supervisor_open(carry_out);
    supervisor_send(&(struct egress_message){.type = EGRESS_READY, .text = CONFINEMENT_WORDS});
    uv_run(loop_get(), UV_RUN_DEFAULT);
    return 0;
}

static int run_resolver(struct error *error)
{
    if (confinement_enter(CONFINEMENT_RESOLVER, EGRESS_MESSAGES_FD + 1, error) < 0)
        return error_wrap(error, "it cannot confine itself, and so does not run");
    return resolver_service_run(EGRESS_MESSAGES_FD, error);
}

static int run_cache(char **settings, struct error *error)
{
    closefrom(EGRESS_MESSAGES_FD + 1);
    const int folder = cache_service_prepare(settings[0], settings[1], settings[2], error);
    if (folder < 0)
        return error_wrap(error, "images are pulled without the cache");
    if (confinement_enter_folder(folder, error) < 0)
        return error_wrap(error,
                          "images are pulled without the cache, which cannot confine itself");
    cache_service_run();
    return 0;
}

static int run(int argc, char **argv, struct error *error)
{
    const bool is_cache = argc > 1 && text_equal(argv[1], EGRESS_ROLE_CACHE);
    if (argc != (is_cache ? 3 + EGRESS_CACHE_SETTINGS : 3))
        return error_fail(error, "yard-egress is a part of yard, and only yardd runs it");
    if (!text_equal(argv[2], EGRESS_PROTOCOL_VERSION))
        return error_fail(error, "it belongs to another version of yard than the running yardd; "
                                 "run `yard daemon stop`, which leaves the VMs running");
    if (text_equal(argv[1], EGRESS_ROLE_FILTER))
        return run_filter(error);
    if (text_equal(argv[1], EGRESS_ROLE_RESOLVER))
        return run_resolver(error);
    if (is_cache)
        return run_cache(argv + 3, error);
    return error_fail(error, "yard-egress has no role \"%s\"", argv[1]);
}

int main(int argc, char **argv)
{
    struct error error;
    const int result = run(argc, argv, &error);
    if (result < 0)
        fprintf(stderr, "%s\n", error.message);
    /* The libraries' handlers for exit would need calls that the process has given up. */
    _exit(result < 0);
}
