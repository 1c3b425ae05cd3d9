#include "egress/lookup_rules.h"

#include <arpa/nameser.h>
#include <string.h>

#include "common/text.h"

#define REVERSE_V4 ".in-addr.arpa"
#define REVERSE_V6 ".ip6.arpa"

enum {
    TYPE_SVCB = 64,
    TYPE_HTTPS = 65,
};

/*
 * A service record of a permitted name is permitted. Its labels come from a fixed list, since free
 * ones would carry data out to that name's server.
 */
static const char *owner_of(const char *name)
{
    static const char *const prefixes[] = {
        "_http._tcp.",     "_https._tcp.",  "_mongodb._tcp.", "_postgresql._tcp.",
        "_mysql._tcp.",    "_redis._tcp.",  "_ldap._tcp.",    "_kerberos._tcp.",
        "_kerberos._udp.", "_sip._tcp.",    "_sip._udp.",     "_xmpp-client._tcp.",
        "_grpclb._tcp.",   "_grpc_config.", "_dmarc.",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return name;
}

static bool is_reverse(const char *name)
{
    return text_ends(name, REVERSE_V4) || text_ends(name, REVERSE_V6);
}

/* The name of an address is the guest's to know if the address is the guest's to reach. */
static enum policy_verdict judge_reverse(const struct policy *policy, const char *name)
{
    struct address address;
    if (endpoint_parse_reverse(name, &address))
        return policy_check_address(policy, NULL, &address, RULE_ANY_PORT, false);
    return policy->mode == POLICY_OPEN ? VERDICT_ALLOWED : VERDICT_PRIVATE;
}

static bool asks_for_addresses(uint16_t type)
{
    return type == ns_t_a || type == ns_t_aaaa;
}

enum policy_verdict lookup_rules_judge(const struct policy *policy, const char *name, uint16_t type)
{
    if (is_reverse(name))
        return judge_reverse(policy, name);
    const enum policy_verdict verdict = policy_check_name(policy, name, RULE_ANY_PORT);
    if (verdict == VERDICT_UNLISTED && !asks_for_addresses(type))
        return policy_check_name(policy, owner_of(name), RULE_ANY_PORT);
    return verdict;
}

/* These types are asked along with the address, whose own question is logged. */
bool lookup_rules_is_notable(const char *name, uint16_t type)
{
    return !is_reverse(name) && type != ns_t_aaaa && type != TYPE_HTTPS;
}

/* These hold the keys with which a client would encrypt its server name, which must be checked. */
bool lookup_rules_withhold(const struct policy *policy, uint16_t type)
{
    return policy->mode == POLICY_ALLOWLIST && (type == TYPE_HTTPS || type == TYPE_SVCB);
}
