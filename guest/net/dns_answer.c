#include "guest/net/dns_answer.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/protocol/image_mirror.h"
#include "common/protocol/lookup.h"
#include "common/text.h"
#include "guest/net/compose.h"
#include "guest/net/standin.h"

enum {
    LIFETIME_SECONDS = 30,
    UNLISTED_LIFETIME_SECONDS = 1,
};

/* A question of another type gets the news that the name exists. */
static void reply_with_address(const struct dns_question *question, uint32_t address,
                               uint32_t lifetime, struct buffer *reply)
{
    const struct dns_record record = {&address, sizeof(address), lifetime};
    dns_message_reply(question, ns_r_noerror, question->type == ns_t_a ? &record : NULL, reply);
}

static void reply_with_standin(const struct dns_question *question, enum standin_kind kind,
                               uint32_t lifetime, struct buffer *reply)
{
    const uint32_t address = question->type == ns_t_a ? standin_for(question->name, kind) : 0;
    reply_with_address(question, address, lifetime, reply);
}

static void reply_for_localhost(const struct dns_question *question, struct buffer *reply)
{
    const struct dns_record six = {&in6addr_loopback, sizeof(in6addr_loopback), LIFETIME_SECONDS};
    if (question->type == ns_t_aaaa)
        dns_message_reply(question, ns_r_noerror, &six, reply);
    else
        reply_with_address(question, htonl(INADDR_LOOPBACK), LIFETIME_SECONDS, reply);
}

static bool reply_if_about_standin(const struct dns_question *question, struct buffer *reply)
{
    struct address asked;
    uint32_t address;
    if (!endpoint_parse_reverse(question->name, &asked))
        return false;
    memcpy(&address, asked.bytes + ADDRESS_V4_PREFIX / 8, sizeof(address));
    if (!standin_is_reserved(address))
        return false;
    AUTO_FREE char *name = standin_host(address);
    uint8_t wire[NS_MAXCDNAME];
    const int length = name ? ns_name_compress(name, wire, sizeof(wire), NULL, NULL) : -1;
    const struct dns_record record = {wire, (uint16_t)length, LIFETIME_SECONDS};
    if (length < 0)
        dns_message_reply(question, ns_r_nxdomain, NULL, reply);
    else
        dns_message_reply(question, ns_r_noerror, question->type == ns_t_ptr ? &record : NULL,
                          reply);
    return true;
}

bool dns_answer_locally(const struct dns_question *question, struct buffer *reply)
{
    const char *name = question->name;
    const bool is_service = compose_is_service_name(name);
    struct address service;
    if (text_ends(name, IMAGE_MIRROR_DOMAIN) || (is_service && compose_find(name, &service)))
        reply_with_standin(question, STANDIN_PRIVATE, LIFETIME_SECONDS, reply);
    else if (is_service || !*name)
        dns_message_reply(question, ns_r_nxdomain, NULL, reply);
    else if (text_equal(name, "localhost") || text_ends(name, ".localhost"))
        reply_for_localhost(question, reply);
    else
        return reply_if_about_standin(question, reply);
    return true;
}

/*
 * A name that is not in the allow list gets an address all the same, so that it is the connection
 * that is refused: only that has the port, which the grant needs. Not so the names that programs
 * look up to learn where they are, or that a search list has made.
 */
static bool deserves_address_while_unlisted(const struct dns_question *question)
{
    static const char *const local_endings[] = {
        ".invalid",    ".docker.internal", ".containers.internal", ".yard.internal",
        ".dns.podman", ".cluster.local",   ".localdomain",         ".arpa",
    };
    for (size_t i = 0; i < COUNT_OF(local_endings); i++)
        if (text_ends(question->name, local_endings[i]))
            return false;
    const bool wants_address = question->type == ns_t_a || question->type == ns_t_aaaa;
    return wants_address && strchr(question->name, '.');
}

static struct lookup_answer brief_of(const struct buffer *answer)
{
    struct lookup_answer brief = {.code = ns_r_servfail};
    if (answer && answer->length == sizeof(brief))
        memcpy(&brief, answer->data, sizeof(brief));
    return brief;
}

bool dns_answer_is_busy(const struct buffer *answer)
{
    return brief_of(answer).finding == LOOKUP_BUSY;
}

void dns_answer_from_host(const struct dns_question *question, const struct buffer *answer,
                          struct buffer *reply)
{
    const struct lookup_answer brief = brief_of(answer);
    if (answer && answer->length >= NS_HFIXEDSZ)
        dns_message_pass_on(question, answer, reply);
    else if (brief.finding == LOOKUP_PUBLIC)
        reply_with_standin(question, STANDIN_PUBLIC, LIFETIME_SECONDS, reply);
    else if (brief.finding == LOOKUP_PRIVATE)
        reply_with_standin(question, STANDIN_PRIVATE, LIFETIME_SECONDS, reply);
    else if (brief.finding == LOOKUP_LOOPBACK)
        reply_with_address(question, htonl(INADDR_LOOPBACK), LIFETIME_SECONDS, reply);
    else if (brief.finding == LOOKUP_UNLISTED && deserves_address_while_unlisted(question))
        reply_with_standin(question, STANDIN_PUBLIC, UNLISTED_LIFETIME_SECONDS, reply);
    else
        dns_message_reply(question, brief.code, NULL, reply);
}
