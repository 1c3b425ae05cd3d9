/*
 * A permitted address may serve many sites. So under an allow list, the site that the client asks
 * the server for must be listed too. In the wider modes, it must not be one that is denied. A site
 * with HTTP rules can be asked only on a connection to its own name, where the broker applies them.
 */
#include <string.h>

#include "common/text.h"
#include "egress/filters/filter.h"
#include "egress/filters/inspect.h"
#include "egress/supervisor/verdicts.h"

static bool denies_a_name(const struct policy *policy)
{
    for (size_t i = 0; i < policy->count; i++)
        if (policy->entries[i].effect == POLICY_DENY && policy->entries[i].rule.kind != RULE_RANGE)
            return true;
    return false;
}

static bool is_watched(const struct filter_target *target)
{
    const struct policy *policy = &target->rules->policy;
    const bool has_http_rules = target->rules->broker.http.count > 0;
    return !target->to_host &&
           (policy->mode == POLICY_ALLOWLIST || denies_a_name(policy) || has_http_rules);
}

/* A flow of datagrams has no start that could be missed, so a later allow list covers it too. */
static bool applies(const struct filter_target *target)
{
    return is_watched(target) || target->plain_proxy || target->endpoint.transport == TRANSPORT_UDP;
}

static enum policy_verdict judge_site(const struct policy *policy, const struct endpoint *site)
{
    struct address address;
    if (address_parse(site->host, &address))
        return policy_check_address(policy, NULL, &address, site->port, false);
    return policy_check_name(policy, site->host, site->port);
}

/* Who has allowed an address has allowed whatever it serves by default. */
static enum policy_verdict judge_missing_site(const struct endpoint *endpoint)
{
    struct address address;
    return address_parse(endpoint->host, &address) ? VERDICT_ALLOWED : VERDICT_NAMELESS;
}

static bool permits_site(void *context, const char *host)
{
    const struct filter_target *target = ((const struct filter *)context)->target;
    const struct policy *policy = &target->rules->policy;
    if (target->to_host || text_equal(host, target->endpoint.host))
        return true;
    struct endpoint site = target->endpoint;
    enum policy_verdict verdict = VERDICT_UNREADABLE;
    if (host && *host) {
        text_store(site.host, sizeof(site.host), host);
        verdict = judge_site(policy, &site);
    } else if (host) {
        verdict = judge_missing_site(&site);
    }
    if (!text_equal(site.host, target->endpoint.host) &&
        http_rules_narrow(&target->rules->broker.http, &site)) {
        verdicts_note(&site, VERDICT_BAD_REQUEST);
        return false;
    }
    const bool permitted =
        policy->mode == POLICY_ALLOWLIST ? verdict == VERDICT_ALLOWED : verdict != VERDICT_DENIED;
    if (!permitted)
        verdicts_note(&site, verdict);
    return permitted;
}

static enum filter_result open_filter(struct filter *filter)
{
    filter->state = inspector_new(filter->target->endpoint.port, permits_site, filter);
    return FILTER_PASS;
}

static enum filter_result to_server(struct filter *filter, const char *data, size_t length)
{
    if (inspector_is_done(filter->state)) {
        filter_send(filter, FILTER_TO_SERVER, data, length);
        return FILTER_PASS;
    }
    AUTO_BUFFER struct buffer checked = {0};
    if (!inspector_feed(filter->state, data, length, &checked))
        return FILTER_REFUSE;
    filter_send(filter, FILTER_TO_SERVER, checked.data, checked.length);
    return FILTER_PASS;
}

static enum filter_result to_guest(struct filter *filter, const char *data, size_t length)
{
    inspector_overhear(filter->state, data, length);
    filter_send(filter, FILTER_TO_GUEST, data, length);
    return FILTER_PASS;
}

static bool is_quic_start(const char *data, size_t length)
{
    enum {
        SMALLEST_START = 1200,
        LONG_HEADER = 0x80
    };
    static const char version_1[] = {0, 0, 0, 1};
    static const char version_2[] = "\x6b\x33\x43\xcf";
    if (length < SMALLEST_START || !((uint8_t)data[0] & LONG_HEADER))
        return false;
    return memcmp(data + 1, version_1, 4) == 0 || memcmp(data + 1, version_2, 4) == 0;
}

/* QUIC encrypts its server name. Refused, a client falls back to TCP, where the name is read. */
static bool permits_datagram(struct filter *filter, const char *data, size_t length)
{
    const uint16_t port = filter->target->endpoint.port;
    const bool hides_a_site = port == 80 || port == 443 || is_quic_start(data, length);
    return !hides_a_site || permits_site(filter, NULL);
}

static void close_filter(struct filter *filter)
{
    inspector_free(filter->state);
}

const struct filter_kind server_name_filter = {
    .applies = applies,
    .open = open_filter,
    .bytes = {[FILTER_TO_SERVER] = to_server, [FILTER_TO_GUEST] = to_guest},
    .permits_datagram = permits_datagram,
    .close = close_filter,
};
