#include "model/decision.h"

#include "common/protocol/channel.h"
#include "common/text.h"

static bool is_named(const struct decision *decision)
{
    struct address address;
    return !address_parse(decision->endpoint.host, &address);
}

bool decision_is_for_host_port(const struct decision *decision)
{
    return text_equal(decision->endpoint.host, GUEST_HOST_NAME);
}

struct judged_address decision_address(const struct decision *decision)
{
    struct judged_address judged = decision->judged;
    judged.host_owned |= decision->verdict == VERDICT_HOST;
    if (!judged.known)
        judged.known = address_parse(decision->endpoint.host, &judged.address);
    return judged;
}

static bool lists_exactly(const struct policy *policy, const struct endpoint *endpoint)
{
    for (size_t i = 0; i < policy->count; i++) {
        const struct policy_entry *entry = &policy->entries[i];
        if (entry->effect == POLICY_ALLOW && entry->rule.kind == RULE_NAME &&
            rule_covers_name(&entry->rule, endpoint->host) &&
            rule_covers_port(&entry->rule, endpoint->port))
            return true;
    }
    return false;
}

/* An earlier yard logged no address, so there only the verdict tells where the name led. */
static enum policy_verdict judge_by_name(const struct decision *decision,
                                         const struct policy *policy)
{
    const struct endpoint *endpoint = &decision->endpoint;
    const enum policy_verdict verdict = policy_check_name(policy, endpoint->host, endpoint->port);
    if (verdict != VERDICT_ALLOWED)
        return verdict;
    switch (decision->verdict) {
    case VERDICT_PRIVATE:
        if (policy->mode == POLICY_OPEN)
            return VERDICT_ALLOWED;
        /* fall through */
    case VERDICT_LINK_LOCAL:
    case VERDICT_HOST:
        return lists_exactly(policy, endpoint) ? VERDICT_ALLOWED : decision->verdict;
    case VERDICT_LOOPBACK:
        return VERDICT_LOOPBACK;
    default:
        return VERDICT_ALLOWED;
    }
}

enum policy_verdict decision_judge_again(const struct decision *decision,
                                         const struct policy *policy,
                                         const struct port_list *host_ports)
{
    const struct endpoint *endpoint = &decision->endpoint;
    if (decision->verdict != VERDICT_ALLOWED && policy_verdict_cure(decision->verdict) == CURE_NONE)
        return decision->verdict;
    if (decision_is_for_host_port(decision))
        return host_ports && port_list_has(host_ports, endpoint->port) ? VERDICT_ALLOWED
                                                                       : VERDICT_LOOPBACK;
    const struct judged_address judged = decision_address(decision);
    if (!judged.known)
        return judge_by_name(decision, policy);
    const char *name = is_named(decision) ? endpoint->host : NULL;
    return policy_check_address(policy, name, &judged.address, endpoint->port, judged.host_owned);
}

char *decision_own_rule(const struct decision *decision)
{
    const struct endpoint *endpoint = &decision->endpoint;
    const bool is_web_port = endpoint->port == 80 || endpoint->port == 443;
    if (endpoint->port == RULE_ANY_PORT || (is_named(decision) && is_web_port))
        return text_copy(endpoint->host);
    return endpoint_host_and_port(endpoint->host, endpoint->port);
}
