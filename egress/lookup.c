#include "egress/lookup.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/protocol/channel.h"
#include "common/text.h"
#include "egress/current_rules.h"
#include "egress/net/proxy.h"
#include "egress/resolver/resolver.h"
#include "egress/supervisor/verdicts.h"

/* Each has a stream that is open, so the channel's limit on streams bounds them. */
struct lookup {
    struct stream *stream;
    struct endpoint asked;
    enum resolver_type type;
    struct resolver_query *query;
    LIST_ENTRY(lookup) sibling;
};

static LIST_HEAD(, lookup) lookups;

static void answer_code(struct stream *stream, enum system_dns_code code)
{
    const uint8_t byte = (uint8_t)code;
    stream_write(stream, &byte, 1);
    stream_release(stream);
}

static void forget(struct lookup *lookup)
{
    LIST_REMOVE(lookup, sibling);
    resolver_cancel(lookup->query);
    free(lookup);
}

static void on_answer(void *context, const struct resolver_answer *answer)
{
    struct lookup *lookup = context;
    lookup->query = NULL;
    if (answer->records_length) {
        stream_write(lookup->stream, answer->records, answer->records_length);
        stream_release(lookup->stream);
    } else {
        answer_code(lookup->stream, answer->code);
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

/* Gives whether the rules refuse the name, in which case the stream has been answered. */
static bool refuse_if_forbidden(struct stream *stream, const struct endpoint *asked,
                                enum resolver_type type)
{
    const struct policy *policy = &current_rules()->policy;
    enum policy_verdict verdict = policy_check_name(policy, asked->host, RULE_ANY_PORT);
    if (verdict == VERDICT_UNLISTED && type != RESOLVER_ADDRESSES)
        verdict = policy_check_name(policy, owner_of(asked->host), RULE_ANY_PORT);
    if (verdict == VERDICT_ALLOWED)
        return false;
    verdicts_note(asked, verdict);
    answer_code(stream, DNS_NO_SUCH_NAME);
    return true;
}

/* Behind a proxy the host often cannot resolve outside names, and need not. */
static bool is_left_to_proxy(const struct endpoint *asked, enum resolver_type type)
{
    if (type != RESOLVER_ADDRESSES || !strchr(asked->host, '.'))
        return false;
    AUTO_FREE char *proxy = proxy_for(&current_rules()->proxy, asked);
    return proxy != NULL;
}

static bool parse_question(const char *question, enum resolver_type *type, struct endpoint *asked)
{
    char *rest;
    const unsigned long number = strtoul(question, &rest, 10);
    if (!resolver_type_is_known(number) || *rest != ' ')
        return false;
    *type = (enum resolver_type)number;
    return endpoint_clean_name(rest + 1, asked->host);
}

void lookup_serve(struct stream *stream, const char *question)
{
    static const struct stream_handler handler = {ignore_data, ignore_end, NULL, on_abandoned};
    struct endpoint asked = {.transport = TRANSPORT_TCP, .port = RULE_ANY_PORT};
    enum resolver_type type;
    if (!parse_question(question, &type, &asked)) {
        answer_code(stream, DNS_MALFORMED);
        return;
    }
    const bool is_the_host = text_equal(asked.host, GUEST_HOST_NAME);
    if (!is_the_host && refuse_if_forbidden(stream, &asked, type))
        return;
    if (is_the_host || is_left_to_proxy(&asked, type)) {
        answer_code(stream, DNS_FOUND);
        return;
    }
    struct lookup *lookup = memory_new(sizeof(*lookup));
    *lookup = (struct lookup){.stream = stream, .asked = asked, .type = type};
    LIST_INSERT_HEAD(&lookups, lookup, sibling);
    stream_attach(stream, &handler, lookup);
    lookup->query = resolver_ask(type, asked.host, on_answer, lookup);
}

void lookup_review_all(void)
{
    for (struct lookup *lookup = LIST_FIRST(&lookups), *next; lookup; lookup = next) {
        next = LIST_NEXT(lookup, sibling);
        if (refuse_if_forbidden(lookup->stream, &lookup->asked, lookup->type))
            forget(lookup);
    }
}
