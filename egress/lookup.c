/*
 * The guest's DNS questions. A refused name gets its answer without any query leaving the host.
 * The answer is one byte, a DNS reply code, or for records other than addresses a whole message.
 */
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/loop.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "egress/dial.h"
#include "egress/internal.h"
#include "egress/proxy.h"

enum record_type {
    RECORD_ADDRESS = 1,
    RECORD_MAIL = 15,
    RECORD_TEXT = 16,
    RECORD_SERVICE = 33,
};

struct lookup {
    struct egress *egress;
    struct stream *stream;
    struct endpoint asked;
    enum record_type type;
    uint8_t answer[UINT16_MAX];
    size_t length;
};

static void answer_code(struct stream *stream, enum system_dns_code code)
{
    const uint8_t byte = (uint8_t)code;
    stream_write(stream, &byte, 1);
    stream_release(stream);
}

static void ask_resolver(void *context)
{
    struct lookup *lookup = context;
    lookup->length = 1;
    if (lookup->type == RECORD_ADDRESS) {
        struct dial_targets targets;
        const int failure = dial_resolve(lookup->asked.host, &targets);
        lookup->answer[0] = !failure               ? DNS_FOUND
                            : failure == EAI_AGAIN ? DNS_FAILED
                                                   : DNS_NO_SUCH_NAME;
        return;
    }
    lookup->length = system_ask_resolver(lookup->asked.host, (int)lookup->type, lookup->answer,
                                         sizeof(lookup->answer));
}

static void on_answered(void *context)
{
    struct lookup *lookup = context;
    stream_write(lookup->stream, lookup->answer, lookup->length);
    stream_release(lookup->stream);
    lookup->egress->lookup_count--;
    egress_release(lookup->egress);
    free(lookup);
}

/*
 * A service record of a permitted name is permitted. Its labels come from a fixed list, since free
 * ones would carry data out to that name's server.
 */
static const char *owner_of(const char *name, enum record_type type)
{
    static const char *const prefixes[] = {
        "_http._tcp.",     "_https._tcp.",  "_mongodb._tcp.", "_postgresql._tcp.",
        "_mysql._tcp.",    "_redis._tcp.",  "_ldap._tcp.",    "_kerberos._tcp.",
        "_kerberos._udp.", "_sip._tcp.",    "_sip._udp.",     "_xmpp-client._tcp.",
        "_grpclb._tcp.",   "_grpc_config.", "_dmarc.",
    };
    for (size_t i = 0; type != RECORD_ADDRESS && i < COUNT_OF(prefixes); i++)
        if (text_starts(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return name;
}

void lookup_serve(struct egress *egress, struct stream *stream, const char *question)
{
    char *name;
    const long type = strtol(question, &name, 10);
    struct endpoint asked = {.transport = TRANSPORT_TCP, .port = RULE_ANY_PORT};
    if ((type != RECORD_ADDRESS && type != RECORD_SERVICE && type != RECORD_TEXT &&
         type != RECORD_MAIL) ||
        *name != ' ' || !endpoint_clean_name(name + 1, asked.host)) {
        answer_code(stream, DNS_MALFORMED);
        return;
    }
    if (text_equal(asked.host, GUEST_HOST_NAME)) {
        answer_code(stream, DNS_FOUND);
        return;
    }
    enum policy_verdict verdict = policy_check_name(&egress->policy, asked.host, RULE_ANY_PORT);
    if (verdict == VERDICT_UNLISTED)
        verdict = policy_check_name(&egress->policy, owner_of(asked.host, (enum record_type)type),
                                    RULE_ANY_PORT);
    /* Behind a proxy the host often cannot resolve outside names, and need not. */
    AUTO_FREE char *proxy = type == RECORD_ADDRESS && strchr(asked.host, '.')
                                ? proxy_for(egress->settings, &asked)
                                : NULL;
    if (verdict != VERDICT_ALLOWED) {
        netlog_add(egress->log, &asked, verdict);
        answer_code(stream, DNS_NO_SUCH_NAME);
    } else if (proxy || egress->lookup_count >= EGRESS_LOOKUP_LIMIT) {
        answer_code(stream, proxy ? DNS_FOUND : DNS_FAILED);
    } else {
        struct lookup *lookup = memory_new(sizeof(*lookup));
        lookup->egress = egress;
        lookup->stream = stream;
        lookup->asked = asked;
        lookup->type = (enum record_type)type;
        egress->lookup_count++;
        egress->holders++;
        loop_job(ask_resolver, on_answered, lookup);
    }
}
