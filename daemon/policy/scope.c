#include "daemon/policy/scope.h"

#include <sys/param.h>

#include "common/os/environment.h"
#include "common/text.h"

const struct policy_scope policy_scope_whole = {
    .widest_mode = POLICY_OPEN, .host_ports = true, .ssh_agent = true, .secrets = true};

struct policy_scope policy_scope_of_run(const struct plan *plan,
                                        const struct text_list *environment)
{
    return (struct policy_scope){.widest_mode = plan->network.mode,
                                 .host_ports = plan->network.host_ports.count > 0,
                                 .ssh_agent = plan->forward_ssh_agent,
                                 .secrets = true,
                                 .environment = environment};
}

/* NULL if the variable is unset or empty. */
static char *copy_variable(const struct text_list *environment, const char *name)
{
    const char *value = environment_get(environment, name);
    return value && *value ? text_copy(value) : NULL;
}

static char *copy_either(const struct text_list *environment, const char *lower, const char *upper)
{
    char *value = copy_variable(environment, lower);
    return value ? value : copy_variable(environment, upper);
}

static void fill_policy(const struct policy_scope *scope, const struct policy_view *view,
                        struct egress_rules *rules)
{
    struct policy *policy = &rules->policy;
    const enum policy_mode mode = MIN(view->plan->network.mode, scope->widest_mode);
    const bool only_extra = scope->extra_rule && mode == POLICY_NONE;
    if (!only_extra)
        plan_fill_policy(view->plan, policy);
    policy->mode = only_extra ? POLICY_ALLOWLIST : mode;

    struct error ignored;
    if (scope->extra_rule)
        policy_add(policy, scope->extra_rule, POLICY_ALLOW, &ignored);
    grant_list_add_to_policy(view->grants, policy);
    if (scope->host_ports && !only_extra)
        port_list_add_all(&rules->host_ports, &view->plan->network.host_ports);
}

static void fill_terms(const struct policy_scope *scope, const struct policy_view *view,
                       struct broker_terms *terms)
{
    if (view->terms)
        broker_terms_copy(terms, view->terms);
    if (!scope->secrets)
        secret_list_free(&terms->secrets);
    if (!terms->secrets.count && !terms->http.count)
        broker_terms_free(terms);
}

void policy_scope_apply(const struct policy_scope *scope, const struct policy_view *view,
                        struct egress_rules *rules)
{
    rules->generation = view->generation;
    if (view->guarded_ports)
        port_list_add_all(&rules->guarded_ports, view->guarded_ports);
    if (!view->plan)
        return;
    rules->project = view->plan->project;
    rules->ask_seconds = view->plan->network.ask_seconds;
    fill_policy(scope, view, rules);
    fill_terms(scope, view, &rules->broker);
    const struct text_list *variables = scope->environment ? scope->environment : view->environment;
    rules->proxy = (struct proxy_settings){
        .http = copy_either(variables, "http_proxy", "HTTP_PROXY"),
        .https = copy_either(variables, "https_proxy", "HTTPS_PROXY"),
        .all = copy_either(variables, "all_proxy", "ALL_PROXY"),
        .exceptions = copy_either(variables, "no_proxy", "NO_PROXY"),
    };
    rules->image_cache = (struct image_cache_settings){
        .limit = view->plan->image_cache,
        .folder = copy_variable(variables, "YARD_CACHE"),
        .certificates = copy_variable(variables, "SSL_CERT_FILE"),
    };
    if (scope->ssh_agent && view->plan->forward_ssh_agent)
        rules->ssh_agent_socket = copy_variable(variables, "SSH_AUTH_SOCK");
}

static bool same_text(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

static bool same_network(const struct plan_network *a, const struct plan_network *b)
{
    return a->mode == b->mode && a->unlisted == b->unlisted && a->ask_seconds == b->ask_seconds &&
           text_list_equal(&a->rules, &b->rules) &&
           text_list_equal(&a->public_rules, &b->public_rules) &&
           text_list_equal(&a->fake_addresses, &b->fake_addresses) &&
           port_list_equal(&a->host_ports, &b->host_ports);
}

static bool same_proxy(const struct proxy_settings *a, const struct proxy_settings *b)
{
    return same_text(a->http, b->http) && same_text(a->https, b->https) &&
           same_text(a->all, b->all) && same_text(a->exceptions, b->exceptions);
}

bool policy_views_agree(const struct policy_view *a, const struct policy_view *b)
{
    if (!a->plan || !b->plan)
        return a->plan == b->plan;
    AUTO_EGRESS_RULES struct egress_rules first = {0};
    AUTO_EGRESS_RULES struct egress_rules second = {0};
    policy_scope_apply(&policy_scope_whole, a, &first);
    policy_scope_apply(&policy_scope_whole, b, &second);
    return same_network(&a->plan->network, &b->plan->network) &&
           a->plan->forward_ssh_agent == b->plan->forward_ssh_agent &&
           grant_list_equal(a->grants, b->grants) && same_proxy(&first.proxy, &second.proxy) &&
           same_text(first.ssh_agent_socket, second.ssh_agent_socket) &&
           egress_rules_same_cache(&first, &second) &&
           broker_terms_equal(&first.broker, &second.broker);
}
