#include "egress/destination.h"

#include "common/protocol/channel.h"
#include "common/text.h"
#include "egress/current_rules.h"
#include "egress/supervisor/verdicts.h"

struct destination destination_of(const struct endpoint *endpoint)
{
    struct address address;
    return (struct destination){
        .target.endpoint = *endpoint,
        .target.to_host = text_equal(endpoint->host, GUEST_HOST_NAME),
        .target.rules = current_rules(),
        .named = !address_parse(endpoint->host, &address),
    };
}

/* An approval lifts the allow list, and unlocks no guarded address. The copy borrows all. */
static struct policy policy_for(const struct destination *destination)
{
    struct policy policy = current_rules()->policy;
    if (destination->approved && policy.mode == POLICY_ALLOWLIST)
        policy.mode = POLICY_PUBLIC;
    return policy;
}

bool destination_has_guarded_port(const struct destination *destination)
{
    const struct endpoint *endpoint = &destination->target.endpoint;
    return endpoint->transport == TRANSPORT_TCP &&
           port_list_has(&current_rules()->guarded_ports, endpoint->port);
}

enum policy_verdict destination_judge_name(const struct destination *destination)
{
    const struct endpoint *endpoint = &destination->target.endpoint;
    if (destination->target.to_host && destination_has_guarded_port(destination))
        return VERDICT_OWN_PAGE;
    if (destination->target.to_host)
        return current_rules_have_host_port(endpoint->port) ? VERDICT_ALLOWED : VERDICT_LOOPBACK;
    if (!destination->named)
        return VERDICT_ALLOWED;
    const struct policy policy = policy_for(destination);
    return policy_check_name(&policy, endpoint->host, endpoint->port);
}

bool destination_needs_approval(const struct destination *destination)
{
    const struct endpoint *endpoint = &destination->target.endpoint;
    const struct policy policy = policy_for(destination);
    struct address address;
    if (!policy.asks || endpoint->transport != TRANSPORT_TCP)
        return false;
    if (!address_parse(endpoint->host, &address))
        return destination_judge_name(destination) == VERDICT_UNLISTED;
    return policy_check_address(&policy, NULL, &address, endpoint->port, false) == VERDICT_UNLISTED;
}

void destination_drop_needless_approval(struct destination *destination)
{
    struct destination unapproved = *destination;
    unapproved.approved = false;
    if (destination->approved && current_rules()->policy.asks)
        destination->approved = destination_needs_approval(&unapproved);
}

static struct judged_address as_judged(const struct resolver_address *item)
{
    return (struct judged_address){true, item->host_owned, item->address};
}

static bool is_own_page(const struct destination *destination, const struct resolver_address *item)
{
    return destination_has_guarded_port(destination) &&
           (item->host_owned || address_classify(&item->address, NULL) == ADDRESS_LOOPBACK);
}

static enum policy_verdict judge_address(struct destination *destination,
                                         const struct resolver_address *item)
{
    const struct endpoint *endpoint = &destination->target.endpoint;
    if (destination->target.to_host)
        return destination_judge_name(destination);
    const char *name = destination->named ? endpoint->host : NULL;
    const struct policy policy = policy_for(destination);
    enum policy_verdict verdict = VERDICT_OWN_PAGE;
    if (!is_own_page(destination, item))
        verdict =
            policy_check_address(&policy, name, &item->address, endpoint->port, item->host_owned);
    if (verdict != VERDICT_ALLOWED)
        destination->refused = as_judged(item);
    return verdict;
}

enum policy_verdict destination_judge_addresses(struct destination *destination)
{
    enum policy_verdict verdict = VERDICT_ALLOWED;
    for (size_t i = 0; i < destination->addresses.count && verdict == VERDICT_ALLOWED; i++)
        verdict = judge_address(destination, &destination->addresses.items[i]);
    return verdict;
}

static bool is_on_host(const struct destination *destination, const struct resolver_address *item)
{
    return destination->target.to_host || item->host_owned;
}

enum policy_verdict destination_drop_refused(struct destination *destination,
                                             bool port_leads_into_vm)
{
    struct resolver_addresses *addresses = &destination->addresses;
    enum policy_verdict refusal = VERDICT_ALLOWED;
    size_t kept = 0;
    for (size_t i = 0; i < addresses->count; i++) {
        const struct resolver_address item = addresses->items[i];
        enum policy_verdict verdict = judge_address(destination, &item);
        if (port_leads_into_vm && is_on_host(destination, &item))
            verdict = VERDICT_OTHER_VM;
        if (verdict == VERDICT_ALLOWED)
            addresses->items[kept++] = item;
        else
            refusal = verdict;
    }
    addresses->count = kept;
    return refusal;
}

void destination_note(const struct destination *destination, enum policy_verdict verdict)
{
    struct judged_address judged = destination->refused;
    if (destination->addresses.count && (verdict == VERDICT_ALLOWED || !judged.known))
        judged = as_judged(&destination->addresses.items[0]);
    verdicts_note_at(&destination->target.endpoint, &judged, verdict);
}

bool destination_may_be_host(const struct destination *destination)
{
    for (size_t i = 0; i < destination->addresses.count; i++)
        if (is_on_host(destination, &destination->addresses.items[i]))
            return true;
    return false;
}

bool destination_is_own_loopback(const struct destination *destination)
{
    return destination->named && resolver_addresses_are(&destination->addresses, ADDRESS_LOOPBACK);
}
