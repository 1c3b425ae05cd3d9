#include "backends/fit.h"

#include <stdlib.h>

#include "backends/registry.h"
#include "common/buffer.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/config.h"

static int check_demands(const struct plan *plan, const struct backend *backend,
                         struct error *error)
{
    struct config_demand demand;
    if (!config_unmet_demand(plan, backend_capabilities(backend), &demand))
        return 0;
    return registry_require(backend, demand.capability, demand.key, error);
}

/* A firewall inside the guest knows only addresses, and those behind a wildcard cannot be listed.
 */
static int check_wildcards(const struct text_list *rules, const struct backend *backend,
                           struct error *error)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i][0] != '*')
            continue;
        AUTO_FREE char *what = text_format("network.allow: the wildcard %s", rules->items[i]);
        return registry_require(backend, CAPABILITY_HOST_EGRESS, what, error);
    }
    return 0;
}

static void add_limit(struct plan *plan, const char *text)
{
    text_list_add_format(&plan->limits, "the %s backend %s", plan->backend, text);
}

static bool comes_from_set(const struct plan_network *network, const char *rule)
{
    for (size_t i = 0; i < network->sets.count; i++)
        if (text_list_has(&network->sets.items[i].rules, rule))
            return !text_list_has(&network->allow, rule);
    return false;
}

/* A set also names its usual hosts, so it is still of use without its wildcards. */
static void drop_wildcards_of_sets(struct plan *plan, struct text_list *rules)
{
    struct text_list kept = {0};
    AUTO_BUFFER struct buffer dropped = {0};
    for (size_t i = 0; i < rules->count; i++) {
        const char *rule = rules->items[i];
        if (rule[0] == '*' && comes_from_set(&plan->network, rule))
            buffer_printf(&dropped, "%s%s", dropped.length ? ", " : "", rule);
        else
            text_list_add(&kept, rule);
    }
    text_list_free(rules);
    *rules = kept;
    if (dropped.length) {
        AUTO_FREE char *limit = text_format(
            "has no wildcards, so a set allows only the hosts that it names, and not all of %s",
            dropped.data);
        add_limit(plan, limit);
    }
}

static int check_network(struct plan *plan, const struct backend *backend, struct error *error)
{
    struct plan_network *network = &plan->network;
    if (network->mode != POLICY_ALLOWLIST || backend_can(backend, CAPABILITY_HOST_EGRESS))
        return 0;
    drop_wildcards_of_sets(plan, &network->rules);
    drop_wildcards_of_sets(plan, &network->public_rules);
    if (check_wildcards(&network->rules, backend, error) < 0)
        return -1;
    return check_wildcards(&network->public_rules, backend, error);
}

static bool lies_in_writable_share(const struct share_list *shares, const char *path)
{
    for (size_t i = 0; i < shares->count; i++)
        if (shares->items[i].writable && path_below(shares->items[i].path, path))
            return true;
    return false;
}

static int check_shares(const struct share_list *shares, const struct backend *backend,
                        struct error *error)
{
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        if (share->source && registry_require(backend, CAPABILITY_AGENT, "a workspace", error) < 0)
            return -1;
        AUTO_FREE char *as_file = text_format("mounts: the single file %s", share->path);
        if (share->is_file && registry_require(backend, CAPABILITY_AGENT, as_file, error) < 0)
            return -1;
        if (share->writable)
            continue;
        AUTO_FREE char *what = text_format("mounts: the read-only %s", share->path);
        if (registry_require(backend, CAPABILITY_READONLY_SHARES, what, error) < 0)
            return -1;
        if (!lies_in_writable_share(shares, share->path))
            continue;
        if (registry_require(backend, CAPABILITY_GUARDED_FOLDERS, what, error) < 0)
            return -1;
    }
    return 0;
}

/* Those that a config asked for have been refused, so only git's folders are left. */
static void drop_guarded_folders(struct plan *plan)
{
    bool dropped = false;
    for (size_t i = 0; i < plan->shares.count; i++) {
        struct share *share = &plan->shares.items[i];
        dropped |= share->readonly.count > 0;
        text_list_free(&share->readonly);
        text_list_free(&share->pinned);
    }
    if (dropped)
        add_limit(plan, "cannot keep the VM from writing git hooks, which git runs on the host");
}

static void fit_network(struct plan *plan, const struct backend *backend)
{
    const bool has_firewall = backend_can(backend, CAPABILITY_FIREWALL);
    plan->network.reach = has_firewall ? plan->network.mode : POLICY_OPEN;
    if (!has_firewall)
        add_limit(plan, "has no firewall: the VM reaches all that the host does, and a published "
                        "port may open on every address");
    else if (!backend_can(backend, CAPABILITY_HOST_EGRESS))
        add_limit(plan,
                  "has its firewall only inside the VM, where code that gets root can lift it");
}

int fit_plan(struct plan *plan, const struct backend *backend, struct error *error)
{
    free(plan->backend);
    plan->backend = text_copy(backend->name);
    if (check_demands(plan, backend, error) < 0)
        return -1;
    if (check_network(plan, backend, error) < 0)
        return -1;
    if (check_shares(&plan->shares, backend, error) < 0)
        return -1;
    if (backend->check_plan && backend->check_plan(plan, error) < 0)
        return -1;

    if (!backend_can(backend, CAPABILITY_GUARDED_FOLDERS))
        drop_guarded_folders(plan);
    /* Only the agent can tell that a VM is idle. */
    if (!backend_can(backend, CAPABILITY_AGENT))
        plan->idle_seconds = 0;
    fit_network(plan, backend);
    return 0;
}
