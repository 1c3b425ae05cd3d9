#include "daemon/instance/firewall.h"

#include <ifaddrs.h>

#include "config/plan.h"
#include "egress/dial.h"
#include "model/policy.h"
#include "provision/ruleset.h"
#include "store/grants.h"

static void add_entry(struct policy *policy, const struct policy_entry *entry)
{
    policy->entries = memory_resize(policy->entries, policy->count + 1, sizeof(*entry));
    policy->entries[policy->count++] = *entry;
}

static void pin_name(const struct job *job, const struct policy_entry *named, struct policy *ranges,
                     struct buffer *hosts)
{
    struct dial_targets targets;
    if (dial_resolve(named->rule.name, &targets) != 0)
        task_report(&job->task, TASK_NOTICE,
                    "%s does not resolve, so the VM's firewall has no rule for it",
                    named->rule.name);
    for (size_t i = 0; i < targets.count; i++) {
        const struct address *address = &targets.items[i].address;
        struct policy_entry entry = *named;
        if (!address_is_v4(address) || address_classify(address, NULL) == ADDRESS_LOOPBACK)
            continue;
        entry.rule.kind = RULE_RANGE;
        entry.rule.range = (struct address_range){*address, ADDRESS_BITS};
        if (entry.effect != POLICY_DENY && entry.rule.bare)
            entry.rule = (struct rule){.kind = RULE_RANGE,
                                       .range = entry.rule.range,
                                       .spans = {{80, 80}, {443, 443}},
                                       .span_count = 2};
        add_entry(ranges, &entry);
        /* A CDN's addresses move, so a name is tied to them only where nothing else would work. */
        if (entry.effect != POLICY_DENY && ranges->mode == POLICY_ALLOWLIST)
            buffer_printf(hosts, "%s %s\n", address_text(address).text, named->rule.name);
    }
}

/* A grant with an end is left out, since nothing here could take it back in time. */
static int gather_rules(const struct job *job, struct policy *policy, struct error *error)
{
    json_auto_t *grants = grants_read(&job->project, error);
    size_t index;
    json_t *grant;
    plan_policy(job->plan, policy);
    json_array_foreach (grants, index, grant) {
        const bool allow = json_flag(grant, "allow");
        if (json_text(grant, "rule")[0] == '*')
            return backend_require(job->backend, BACKEND_HOST_EGRESS,
                                   "an earlier `yard allow` or `yard deny` of a wildcard", error);
        if (!allow || !json_count(grant, "until"))
            policy_add(policy, json_text(grant, "rule"), allow ? POLICY_ALLOW : POLICY_DENY, error);
    }
    return grants ? 0 : -1;
}

static int list_own_addresses(json_t *addresses, struct error *error)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list the host's addresses");
    struct address own;
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next)
        if (address_from_socket(interface->ifa_addr, &own) &&
            address_classify(&own, NULL) != ADDRESS_LOOPBACK)
            json_array_append_new(addresses, json_string(address_text(&own).text));
    freeifaddrs(interfaces);
    return 0;
}

int firewall_make(const struct job *job, struct firewall *firewall, struct error *error)
{
    const struct instance_network *network = &job->backend->instances->network;
    __attribute__((cleanup(policy_free))) struct policy policy = {0}, ranges = {0};
    json_auto_t *own = json_array();
    if (gather_rules(job, &policy, error) < 0 || list_own_addresses(own, error) < 0)
        return -1;
    struct buffer hosts = {0};
    buffer_printf(&hosts, "%s " GUEST_HOST_NAME "\n", network->gateway);
    ranges.mode = policy.mode;
    for (size_t i = 0; policy.mode != POLICY_NONE && i < policy.count; i++) {
        if (policy.entries[i].rule.kind == RULE_RANGE)
            add_entry(&ranges, &policy.entries[i]);
        else if (policy.entries[i].rule.kind == RULE_NAME)
            pin_name(job, &policy.entries[i], &ranges, &hosts);
    }
    const struct ruleset_route route = {network->subnet, network->gateway, network->resolver,
                                        json_at(job->plan, "network.hostPorts"), own};
    firewall->ruleset = ruleset_render_routed(&ranges, &route, &firewall->mark);
    firewall->hosts = buffer_take(&hosts);
    return 0;
}
