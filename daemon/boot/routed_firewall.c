#include "daemon/boot/routed_firewall.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <stdlib.h>

#include "backends/registry.h"
#include "provision/ruleset.h"
#include "store/grants.h"

static void add_entry(struct policy *policy, const struct policy_entry *entry)
{
    policy->entries = memory_resize(policy->entries, policy->count + 1, sizeof(*entry));
    policy->entries[policy->count++] = *entry;
}

static void pin_address(const struct policy_entry *named, const struct address *address,
                        struct policy *ranges, struct buffer *hosts)
{
    const bool allows = named->effect != POLICY_DENY;
    struct policy_entry entry = *named;
    entry.rule.kind = RULE_RANGE;
    entry.rule.range = (struct address_range){*address, ADDRESS_BITS};
    if (allows && entry.rule.bare)
        entry.rule = (struct rule){.kind = RULE_RANGE,
                                   .range = entry.rule.range,
                                   .spans = {{80, 80}, {443, 443}},
                                   .span_count = 2};
    add_entry(ranges, &entry);
    /* A CDN's addresses move, so a name is tied to them only where nothing else would work. */
    if (allows && ranges->mode == POLICY_ALLOWLIST)
        buffer_printf(hosts, "%s %s\n", address_text(address).text, named->rule.name);
}

static void pin_name(const struct job *job, const struct policy_entry *named, struct policy *ranges,
                     struct buffer *hosts)
{
    const struct addrinfo wanted = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(named->rule.name, NULL, &wanted, &found) != 0) {
        task_report(&job->task, TASK_NOTICE,
                    "%s does not resolve, so the VM's firewall has no rule for it",
                    named->rule.name);
        return;
    }
    struct address address;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next)
        if (address_from_socket(entry->ai_addr, &address) && address_is_v4(&address) &&
            address_classify(&address, NULL) != ADDRESS_LOOPBACK)
            pin_address(named, &address, ranges, hosts);
    freeaddrinfo(found);
}

/* An allowance with an end is left out, since nothing here could take it back in time. */
static int gather_rules(const struct job *job, struct policy *policy, struct error *error)
{
    AUTO_GRANTS struct grant_list grants = {0};
    if (grants_read(&job->project, &grants, error) < 0)
        return -1;
    plan_fill_policy(job->plan, policy);
    for (size_t i = 0; i < grants.count; i++) {
        const struct grant *grant = &grants.items[i];
        if (grant->rule[0] == '*')
            return registry_require(job->backend, CAPABILITY_HOST_EGRESS,
                                    "an earlier `yard allow` or `yard deny` of a wildcard", error);
        if (!grant->allow || !grant->until)
            policy_add(policy, grant->rule, grant->allow ? POLICY_ALLOW : POLICY_DENY, error);
    }
    return 0;
}

/* This guest dials a made-up address itself, so the firewall cannot tell which name it is for. */
static void admit_fake_ranges(const struct policy *policy, struct policy *ranges)
{
    for (size_t i = 0; policy->mode == POLICY_PUBLIC && i < policy->fake_count; i++) {
        struct error ignored;
        policy_add(ranges, address_range_text(&policy->fake_ranges[i]).text, POLICY_ALLOW,
                   &ignored);
    }
}

static int list_own_addresses(struct text_list *addresses, struct error *error)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return error_errno(error, "cannot list the host's addresses");
    struct address own;
    for (const struct ifaddrs *interface = interfaces; interface; interface = interface->ifa_next)
        if (address_from_socket(interface->ifa_addr, &own) &&
            address_classify(&own, NULL) != ADDRESS_LOOPBACK)
            text_list_add(addresses, address_text(&own).text);
    freeifaddrs(interfaces);
    return 0;
}

int routed_firewall_make(const struct job *job, struct routed_firewall *firewall,
                         struct error *error)
{
    const struct backend_network *network = job->backend->network;
    AUTO_POLICY struct policy policy = {0};
    AUTO_TEXT_LIST struct text_list own = {0};
    if (gather_rules(job, &policy, error) < 0 || list_own_addresses(&own, error) < 0)
        return -1;

    AUTO_POLICY struct policy ranges = {.mode = policy.mode};
    struct buffer hosts = {0};
    buffer_printf(&hosts, "%s " GUEST_HOST_NAME "\n", network->gateway);
    for (size_t i = 0; policy.mode != POLICY_NONE && i < policy.count; i++) {
        if (policy.entries[i].rule.kind == RULE_RANGE)
            add_entry(&ranges, &policy.entries[i]);
        else if (policy.entries[i].rule.kind == RULE_NAME)
            pin_name(job, &policy.entries[i], &ranges, &hosts);
    }
    admit_fake_ranges(&policy, &ranges);
    const struct ruleset_route route = {.subnet = network->subnet,
                                        .gateway = network->gateway,
                                        .resolver = network->resolver,
                                        .host_ports = &job->plan->network.host_ports,
                                        .host_addresses = &own};
    firewall->ruleset = ruleset_render_routed(&ranges, &route, &firewall->mark);
    firewall->hosts = buffer_take(&hosts);
    return 0;
}

void routed_firewall_free(struct routed_firewall *firewall)
{
    free(firewall->ruleset);
    free(firewall->hosts);
}
