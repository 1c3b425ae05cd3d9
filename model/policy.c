#include "model/policy.h"

#include <stdlib.h>
#include <string.h>

#include "common/text.h"

const char *const policy_mode_names[] = {"none", "allowlist", "public", "open", NULL};

enum policy_mode policy_mode_parse(const char *name)
{
    for (size_t i = 0; policy_mode_names[i]; i++)
        if (text_equal(name, policy_mode_names[i]))
            return (enum policy_mode)i;
    return POLICY_NONE;
}

int policy_add(struct policy *policy, const char *rule, enum policy_effect effect,
               struct error *error)
{
    struct policy_entry entry = {.effect = effect};
    if (rule_parse(rule, &entry.rule, error) < 0)
        return -1;
    policy->entries = memory_resize(policy->entries, policy->count + 1, sizeof(entry));
    policy->entries[policy->count++] = entry;
    return 0;
}

static void append_fake_range(struct policy *policy, const struct address_range *range)
{
    policy->fake_ranges =
        memory_resize(policy->fake_ranges, policy->fake_count + 1, sizeof(*range));
    policy->fake_ranges[policy->fake_count++] = *range;
}

int policy_add_fake_range(struct policy *policy, const char *text, struct error *error)
{
    struct address_range range;
    unsigned block_prefix;
    if (!address_parse_range(text, &range))
        return error_set(error, ERROR_CONFIG,
                         "\"%s\" is not a range of addresses such as " POLICY_USUAL_FAKE_RANGE,
                         text);
    if (address_classify(&range.base, &block_prefix) != ADDRESS_PRIVATE ||
        range.prefix < block_prefix)
        return error_set(
            error, ERROR_CONFIG,
            "\"%s\" does not lie within a private block such as " POLICY_USUAL_FAKE_RANGE, text);
    append_fake_range(policy, &range);
    return 0;
}

bool policy_is_fake_address(const struct policy *policy, const struct address *address)
{
    for (size_t i = 0; i < policy->fake_count; i++)
        if (address_in(address, &policy->fake_ranges[i]))
            return true;
    return false;
}

bool policy_looks_fake(const struct address *address)
{
    struct address_range usual;
    return address_parse_range(POLICY_USUAL_FAKE_RANGE, &usual) && address_in(address, &usual);
}

void policy_copy(struct policy *to, const struct policy *from)
{
    *to = (struct policy){.mode = from->mode, .asks = from->asks, .count = from->count};
    for (size_t i = 0; i < from->fake_count; i++)
        append_fake_range(to, &from->fake_ranges[i]);
    if (!from->count)
        return;
    to->entries = memory_resize(NULL, from->count, sizeof(*to->entries));
    memcpy(to->entries, from->entries, from->count * sizeof(*to->entries));
}

void policy_free(struct policy *policy)
{
    free(policy->entries);
    free(policy->fake_ranges);
    *policy = (struct policy){0};
}

/* A denial without ports covers them all, and only such a one stops a look-up. */
static bool covers_port(const struct policy_entry *entry, uint16_t port)
{
    if (entry->effect != POLICY_DENY)
        return rule_covers_port(&entry->rule, port);
    return entry->rule.bare || (port != RULE_ANY_PORT && rule_covers_port(&entry->rule, port));
}

enum policy_verdict policy_check_name(const struct policy *policy, const char *name, uint16_t port)
{
    bool listed = false;
    if (policy->mode == POLICY_NONE)
        return VERDICT_OFFLINE;
    for (size_t i = 0; i < policy->count; i++) {
        const struct policy_entry *entry = &policy->entries[i];
        if (!rule_covers_name(&entry->rule, name) || !covers_port(entry, port))
            continue;
        if (entry->effect == POLICY_DENY)
            return VERDICT_DENIED;
        listed = true;
    }
    return listed || policy->mode != POLICY_ALLOWLIST ? VERDICT_ALLOWED : VERDICT_UNLISTED;
}

/* Wildcards do not unlock a guarded address, nor do ranges wider than the guarded block. */
static bool unlocks(const struct policy_entry *entry, unsigned block_prefix)
{
    const struct rule *rule = &entry->rule;
    if (entry->effect != POLICY_ALLOW)
        return false;
    return rule->kind == RULE_NAME ||
           (rule->kind == RULE_RANGE && rule->range.prefix >= block_prefix);
}

enum policy_verdict policy_check_address(const struct policy *policy, const char *name,
                                         const struct address *address, uint16_t port,
                                         bool host_owned)
{
    const struct address real = address_unwrap(address);
    unsigned block_prefix;
    const enum address_class class = address_classify(&real, &block_prefix);
    if (class == ADDRESS_LOOPBACK)
        return VERDICT_LOOPBACK;
    if (class == ADDRESS_MULTICAST)
        return VERDICT_MULTICAST;
    if (policy->mode == POLICY_NONE)
        return VERDICT_OFFLINE;
    if (name && policy_check_name(policy, name, port) != VERDICT_ALLOWED)
        return policy_check_name(policy, name, port);
    if (host_owned && class == ADDRESS_PUBLIC)
        block_prefix = address_is_v4(&real) ? ADDRESS_V4_PREFIX + 8 : 32;

    bool listed = name != NULL, unlocked = false;
    for (size_t i = 0; i < policy->count; i++) {
        const struct policy_entry *entry = &policy->entries[i];
        const bool covered = rule_covers_address(&entry->rule, &real) ||
                             (name && rule_covers_name(&entry->rule, name));
        if (!covered || !covers_port(entry, port))
            continue;
        if (entry->effect == POLICY_DENY)
            return VERDICT_DENIED;
        listed = true;
        unlocked |= unlocks(entry, block_prefix);
    }
    if (unlocked)
        return VERDICT_ALLOWED;
    if (host_owned)
        return VERDICT_HOST;
    if (class == ADDRESS_LINK_LOCAL)
        return VERDICT_LINK_LOCAL;
    const bool is_fake = name && policy_is_fake_address(policy, &real);
    if (class == ADDRESS_PRIVATE && policy->mode != POLICY_OPEN && !is_fake)
        return VERDICT_PRIVATE;
    return listed || policy->mode != POLICY_ALLOWLIST ? VERDICT_ALLOWED : VERDICT_UNLISTED;
}

/* The egress log stores a verdict as its text, so an entry loses its hint if that changes. */
static const struct {
    const char *text;
    enum policy_cure cure;
    bool is_obstacle;
    const char *advice;
} verdicts[VERDICT_LAST + 1] = {
    [VERDICT_ALLOWED] = {.text = "allowed"},
    [VERDICT_OFFLINE] = {.text = "network.mode is none", .cure = CURE_MODE},
    [VERDICT_DENIED] = {.text = "denied with yard deny", .cure = CURE_GRANT},
    [VERDICT_UNLISTED] = {.text = "not in the allow list", .cure = CURE_GRANT},
    [VERDICT_PRIVATE] = {.text = "a private address", .cure = CURE_GRANT},
    [VERDICT_LINK_LOCAL] = {.text = "a link-local address", .cure = CURE_GRANT},
    [VERDICT_HOST] = {.text = "one of the host's own addresses", .cure = CURE_GRANT},
    [VERDICT_LOOPBACK] = {.text = "the host's loopback, which only network.hostPorts opens",
                          .cure = CURE_HOST_PORT},
    [VERDICT_MULTICAST] = {.text = "a multicast address",
                           .advice = "no rule opens it; use the server's own name or address"},
    [VERDICT_OTHER_VM] = {.text = "a port that yard forwards to a VM",
                          .advice = "no rule opens it; run both services in one project"},
    [VERDICT_OWN_PAGE] = {.text = "the port of yard's own page",
                          .advice = "no rule opens it while `yard ui` runs there"},
    [VERDICT_UNREADABLE] = {.text = "its server name cannot be checked",
                            .advice = "QUIC clients fall back to TCP by themselves; anything else "
                                      "needs another port, or the mode public"},
    [VERDICT_NAMELESS] = {.text = "the client does not say which site it wants",
                          .advice = "allow the server's address, and connect to that"},
    [VERDICT_PROXY_REFUSED] =
        {.text = "your proxy refused it",
         .is_obstacle = true,
         .advice = "have the proxy permit it, or add the host to NO_PROXY and run `yard up`"},
    [VERDICT_PROXY_LOGIN] =
        {.text = "your proxy wants a login that its URL does not give",
         .is_obstacle = true,
         .advice = "put the right USER:PASSWORD@ in the proxy's URL, and run `yard up`"},
    [VERDICT_PROXY_FAILED] = {.text = "your proxy could not reach it",
                              .is_obstacle = true,
                              .advice =
                                  "if only this host can, add it to NO_PROXY and run `yard up`"},
    [VERDICT_PROXY_UNREACHABLE] = {.text = "your proxy cannot be reached",
                                   .is_obstacle = true,
                                   .advice =
                                       "correct or unset the proxy variables, and run `yard up`"},
    [VERDICT_CONNECTION_LIMIT] = {.text = "made to wait, at the limit of open connections",
                                  .is_obstacle = true,
                                  .advice = "look for a program that never closes its connections"},
    [VERDICT_LOOKUP_LIMIT] = {.text = "made to wait, at the limit of open look-ups",
                              .is_obstacle = true,
                              .advice = "check that the host's resolver answers"},
    [VERDICT_REJECTED] = {.text = "rejected with yard reject", .cure = CURE_GRANT},
    [VERDICT_UNANSWERED] = {.text = "not in the allow list, and nobody approved it in time",
                            .cure = CURE_GRANT},
    [VERDICT_APPROVAL_LIMIT] = {.text = "not in the allow list, and too many wait for approval",
                                .cure = CURE_GRANT},
    [VERDICT_HTTP_RULE] = {.text = "a request that network.http does not permit",
                           .advice = "add its method and path there, then run `yard trust`"},
    [VERDICT_BAD_REQUEST] =
        {.text = "a request that is malformed, or names another host than its connection",
         .advice = "a host with a secret or an HTTP rule takes only HTTP, under its own name"},
    [VERDICT_UNVERIFIED] =
        {.text = "its TLS could not be verified",
         .is_obstacle = true,
         .advice = "if it has a private authority, set SSL_CERT_FILE and run `yard up`"},
    [VERDICT_NO_SECRET] = {.text = "the value of its secret could not be read",
                           .is_obstacle = true,
                           .advice = "run `yard up`, which tries again and says why"},
    [VERDICT_NO_AUTHORITY] = {.text = "the project's certificate authority could not be read",
                              .is_obstacle = true,
                              .advice = "run `yard up`, which tries again and says why"},
    [VERDICT_AUTHORITY_REJECTED] = {.text = "the client broke off the TLS handshake with yard",
                                    .is_obstacle = true,
                                    .advice =
                                        "it may not trust the project's certificate authority; "
                                        "start it again, or point it at $SSL_CERT_FILE"},
};

const char *policy_verdict_text(enum policy_verdict verdict)
{
    return verdicts[verdict].text;
}

bool policy_verdict_parse(const char *text, enum policy_verdict *verdict)
{
    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        if (text_equal(text, verdicts[i].text)) {
            *verdict = (enum policy_verdict)i;
            return true;
        }
    }
    return false;
}

enum policy_cure policy_verdict_cure(enum policy_verdict verdict)
{
    return verdicts[verdict].cure;
}

bool policy_verdict_is_obstacle(enum policy_verdict verdict)
{
    return verdicts[verdict].is_obstacle;
}

const char *policy_verdict_advice(enum policy_verdict verdict)
{
    return verdicts[verdict].advice;
}
