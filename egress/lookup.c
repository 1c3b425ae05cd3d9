#include "egress/lookup.h"

#include <arpa/nameser.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/protocol/channel.h"
#include "common/protocol/lookup.h"
#include "common/text.h"
#include "egress/current_rules.h"
#include "egress/lookup_rules.h"
#include "egress/net/proxy.h"
#include "egress/resolver/resolver.h"
#include "egress/supervisor/protocol.h"
#include "egress/supervisor/verdicts.h"

struct lookup {
    struct stream *stream;
    enum lookup_report report;
    struct endpoint asked;
    uint16_t type;
    struct resolver_query *query;
    LIST_ENTRY(lookup) sibling;
};

static LIST_HEAD(, lookup) lookups;
static size_t lookup_count;

static void answer_briefly(const struct lookup *lookup, enum system_dns_code code,
                           enum lookup_finding finding)
{
    const struct lookup_answer answer = {(uint8_t)code, (uint8_t)finding};
    const size_t length = lookup->report == LOOKUP_BY_CODE ? sizeof(answer.code) : sizeof(answer);
    stream_write(lookup->stream, &answer, length);
    stream_release(lookup->stream);
}

static void forget(struct lookup *lookup)
{
    LIST_REMOVE(lookup, sibling);
    lookup_count--;
    resolver_cancel(lookup->query);
    free(lookup);
}

static bool are_public(const struct resolver_addresses *addresses)
{
    for (size_t i = 0; i < addresses->count; i++) {
        const struct address real = address_unwrap(&addresses->items[i].address);
        if (address_classify(&real, NULL) != ADDRESS_PUBLIC &&
            !policy_is_fake_address(&current_rules()->policy, &real))
            return false;
    }
    return true;
}

static enum lookup_finding classify(const struct resolver_addresses *addresses)
{
    if (addresses->count == 0)
        return LOOKUP_NOTHING;
    if (resolver_addresses_are(addresses, ADDRESS_LOOPBACK))
        return LOOKUP_LOOPBACK;
    return are_public(addresses) ? LOOKUP_PUBLIC : LOOKUP_PRIVATE;
}

static void on_answer(void *context, const struct resolver_answer *answer)
{
    struct lookup *lookup = context;
    lookup->query = NULL;
    if (answer->records_length) {
        stream_write(lookup->stream, answer->records, answer->records_length);
        stream_release(lookup->stream);
    } else {
        answer_briefly(lookup, answer->code, classify(&answer->addresses));
    }
    forget(lookup);
}

static void ignore_data(void *context, const char *data, size_t length)
{
    (void)context, (void)data, (void)length;
}

static void ignore_end(void *context)
{
    (void)context;
}

static void on_abandoned(void *context)
{
    struct lookup *lookup = context;
    stream_close(lookup->stream);
    forget(lookup);
}

/* Gives whether the rules refuse the name, in which case the stream has been answered. */
static bool refuse_if_forbidden(const struct lookup *lookup)
{
    const char *name = lookup->asked.host;
    const enum policy_verdict verdict =
        lookup_rules_judge(&current_rules()->policy, name, lookup->type);
    if (verdict == VERDICT_ALLOWED)
        return false;
    /* The connection that follows is put to the user, and its outcome is what counts. */
    const bool will_ask = verdict == VERDICT_UNLISTED && current_rules()->policy.asks;
    if (lookup_rules_is_notable(name, lookup->type) && !will_ask)
        verdicts_note(&lookup->asked, verdict);
    answer_briefly(lookup, DNS_NO_SUCH_NAME,
                   verdict == VERDICT_UNLISTED ? LOOKUP_UNLISTED : LOOKUP_NOTHING);
    return true;
}

/* The guest gets no real address of either family, so one question serves for both. */
static uint16_t type_for_resolver(const struct lookup *lookup)
{
    return lookup->type == ns_t_aaaa ? RESOLVER_ADDRESSES : lookup->type;
}

/* Behind a proxy the host often cannot resolve outside names, and need not. */
static bool is_left_to_proxy(const struct lookup *lookup)
{
    if (type_for_resolver(lookup) != RESOLVER_ADDRESSES || !strchr(lookup->asked.host, '.'))
        return false;
    return proxy_may_serve(&current_rules()->proxy, lookup->asked.host);
}

/* Gives whether the stream has been answered. */
static bool answer_without_resolver(const struct lookup *lookup)
{
    const bool is_the_host = text_equal(lookup->asked.host, GUEST_HOST_NAME);
    if (!is_the_host && refuse_if_forbidden(lookup))
        return true;
    if (is_the_host) {
        answer_briefly(lookup, DNS_FOUND, LOOKUP_PRIVATE);
    } else if (!resolver_type_is_served(lookup->type)) {
        answer_briefly(lookup, DNS_NOT_IMPLEMENTED, LOOKUP_NOTHING);
    } else if (lookup_rules_withhold(&current_rules()->policy, lookup->type)) {
        answer_briefly(lookup, DNS_FOUND, LOOKUP_NOTHING);
    } else if (is_left_to_proxy(lookup)) {
        answer_briefly(lookup, DNS_FOUND, LOOKUP_PUBLIC);
    } else if (lookup_count >= EGRESS_LOOKUP_LIMIT) {
        verdicts_note(&lookup->asked, VERDICT_LOOKUP_LIMIT);
        answer_briefly(lookup, DNS_FAILED, LOOKUP_BUSY);
    } else {
        return false;
    }
    return true;
}

static bool parse_question(const char *question, struct lookup *lookup)
{
    char *rest;
    const unsigned long number = strtoul(question, &rest, 10);
    if (number > UINT16_MAX || *rest != ' ')
        return false;
    lookup->type = (uint16_t)number;
    return endpoint_clean_name(rest + 1, lookup->asked.host);
}

void lookup_serve(struct stream *stream, const char *question, enum lookup_report report)
{
    static const struct stream_handler handler = {ignore_data, ignore_end, NULL, on_abandoned};
    struct lookup asked = {.stream = stream, .report = report, .asked.port = RULE_ANY_PORT};
    if (!parse_question(question, &asked)) {
        answer_briefly(&asked, DNS_MALFORMED, LOOKUP_NOTHING);
        return;
    }
    if (answer_without_resolver(&asked))
        return;
    struct lookup *lookup = memory_new(sizeof(*lookup));
    *lookup = asked;
    LIST_INSERT_HEAD(&lookups, lookup, sibling);
    lookup_count++;
    stream_attach(stream, &handler, lookup);
    lookup->query = resolver_ask(type_for_resolver(lookup), lookup->asked.host, on_answer, lookup);
}

void lookup_review_all(void)
{
    for (struct lookup *lookup = LIST_FIRST(&lookups), *next; lookup; lookup = next) {
        next = LIST_NEXT(lookup, sibling);
        if (refuse_if_forbidden(lookup))
            forget(lookup);
    }
}
