/* What the guest's resolver answers, and the stand-in addresses that it hands out. */
#include <arpa/inet.h>
#include <resolv.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/protocol/lookup.h"
#include "common/text.h"
#include "guest/net/dns_answer.h"
#include "guest/net/standin.h"
#include "tests/unit/suites.h"

#define NO_JOURNAL "/dev/null"

static bool leads_to(uint32_t address, const char *name)
{
    AUTO_FREE char *host = standin_host(address);
    return name ? text_equal(host, name) : host == NULL;
}

static enum address_class class_of(uint32_t address)
{
    const struct address plain = address_from_v4(&address);
    return address_classify(&plain, NULL);
}

START_TEST(a_standin_is_as_public_as_its_name)
{
    standin_load(NO_JOURNAL);
    ck_assert_int_eq(class_of(standin_for("a.test", STANDIN_PUBLIC)), ADDRESS_PUBLIC);
    ck_assert_int_eq(class_of(standin_for("b.test", STANDIN_PRIVATE)), ADDRESS_PRIVATE);
    ck_assert(leads_to(inet_addr("203.0.113.10"), "203.0.113.10"));
}

START_TEST(after_a_restart_an_address_leads_to_its_own_name_or_nowhere)
{
    standin_load(NO_JOURNAL);
    const uint32_t stored = standin_for("a.test", _i);
    standin_load(NO_JOURNAL);
    standin_for("b.test", _i);
    ck_assert(leads_to(stored, NULL));
    ck_assert_uint_eq(standin_for("a.test", _i), stored);
    ck_assert(leads_to(stored, "a.test"));
}

/* So many names are sure to collide in the private block. */
START_TEST(names_that_collide_keep_their_addresses_in_the_next_agent)
{
    static uint32_t addresses[2000];
    char journal[] = "/tmp/yard-names-XXXXXX";
    close(mkstemp(journal));
    standin_load(journal);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        AUTO_FREE char *name = text_format("n%zu.test", i);
        addresses[i] = standin_for(name, STANDIN_PRIVATE);
    }
    standin_load(journal);
    unlink(journal);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        AUTO_FREE char *name = text_format("n%zu.test", i);
        ck_assert(leads_to(addresses[i], name));
    }
}

static struct dns_question question_of(const char *name, int type)
{
    uint8_t query[NS_PACKETSZ];
    struct dns_question question;
    const int length =
        res_mkquery(ns_o_query, name, ns_c_in, type, NULL, 0, NULL, query, sizeof(query));
    ck_assert(dns_message_parse(query, (size_t)length, &question));
    return question;
}

/* The reply's code, and its record if it has one. Caller frees. */
static char *describe(const struct buffer *reply)
{
    ns_msg message;
    ns_rr record;
    char text[NS_MAXDNAME];
    ck_assert_int_eq(ns_initparse((const uint8_t *)reply->data, (int)reply->length, &message), 0);
    const int code = ns_msg_getflag(message, ns_f_rcode);
    if (ns_parserr(&message, ns_s_an, 0, &record) < 0)
        return text_format("code %d", code);
    if (ns_rr_type(record) == ns_t_ptr)
        dn_expand(ns_msg_base(message), ns_msg_end(message), record.rdata, text, sizeof(text));
    else
        inet_ntop(record.rdlength == 4 ? AF_INET : AF_INET6, record.rdata, text, sizeof(text));
    return text_format("code %d, %s", code, text);
}

static const struct {
    const char *name;
    int type;
    const char *reply; /* NULL if the host must be asked */
} local_questions[] = {
    {"app.localhost", ns_t_a, "code 0, 127.0.0.1"},
    {"A.B.LocalHost.", ns_t_aaaa, "code 0, ::1"},
    {"app.localhost", ns_t_mx, "code 0"},
    {"notlocalhost", ns_t_a, NULL},
    {"localhost.test", ns_t_a, NULL},
    {"0.1.18.198.in-addr.arpa", ns_t_ptr, "code 0, host.yard.internal"},
    {"1.1.1.29.in-addr.arpa", ns_t_ptr, "code 3"},
    {"10.113.0.203.in-addr.arpa", ns_t_ptr, NULL},
    {"printer.home.arpa", ns_t_a, NULL},
    {"a.test", ns_t_ns, NULL},
};

START_TEST(the_guest_answers_for_its_own_names)
{
    standin_load(NO_JOURNAL);
    const struct dns_question question =
        question_of(local_questions[_i].name, local_questions[_i].type);
    AUTO_BUFFER struct buffer reply = {0};
    AUTO_FREE char *said = dns_answer_locally(&question, &reply) ? describe(&reply) : NULL;
    ck_assert_pstr_eq(said, local_questions[_i].reply);
}

static const struct {
    const char *name;
    int type;
    struct lookup_answer answer;
    const char *reply; /* how it begins, if that ends in a dot */
} findings[] = {
    {"a.test", ns_t_a, {ns_r_noerror, LOOKUP_PUBLIC}, "code 0, 29."},
    {"a.test", ns_t_a, {ns_r_noerror, LOOKUP_PRIVATE}, "code 0, 198.19."},
    {"a.test", ns_t_a, {ns_r_noerror, LOOKUP_LOOPBACK}, "code 0, 127.0.0.1"},
    {"a.test", ns_t_a, {ns_r_noerror, LOOKUP_NOTHING}, "code 0"},
    {"a.test", ns_t_aaaa, {ns_r_noerror, LOOKUP_PUBLIC}, "code 0"},
    {"a.test", ns_t_aaaa, {ns_r_nxdomain, LOOKUP_NOTHING}, "code 3"},
    {"a.test", ns_t_a, {ns_r_servfail, LOOKUP_NOTHING}, "code 2"},
    {"a.test", ns_t_a, {ns_r_nxdomain, LOOKUP_UNLISTED}, "code 0, 29."},
    {"a.test", ns_t_aaaa, {ns_r_nxdomain, LOOKUP_UNLISTED}, "code 0"},
    {"a.test", ns_t_txt, {ns_r_nxdomain, LOOKUP_UNLISTED}, "code 3"},
    {"db", ns_t_a, {ns_r_nxdomain, LOOKUP_UNLISTED}, "code 3"},
    {"a.test.dns.podman", ns_t_a, {ns_r_nxdomain, LOOKUP_UNLISTED}, "code 3"},
};

START_TEST(what_the_host_has_found_becomes_a_reply)
{
    standin_load(NO_JOURNAL);
    const struct dns_question question = question_of(findings[_i].name, findings[_i].type);
    AUTO_BUFFER struct buffer answer = {0};
    AUTO_BUFFER struct buffer reply = {0};
    buffer_add(&answer, &findings[_i].answer, sizeof(findings[_i].answer));
    dns_answer_from_host(&question, &answer, &reply);
    AUTO_FREE char *said = describe(&reply);
    if (text_ends(findings[_i].reply, "."))
        assert_has(said, findings[_i].reply);
    else
        ck_assert_str_eq(said, findings[_i].reply);
}

START_TEST(a_whole_reply_gets_the_id_and_the_spelling_of_the_question)
{
    const struct dns_question hosts = question_of("a.test", ns_t_ns);
    struct dns_question guests = question_of("A.tEsT", ns_t_ns);
    guests.wire[0] = hosts.wire[0] ^ 1;
    AUTO_BUFFER struct buffer answer = {0};
    AUTO_BUFFER struct buffer reply = {0};
    AUTO_BUFFER struct buffer expected = {0};
    dns_message_reply(&hosts, ns_r_nxdomain, NULL, &answer);
    dns_message_reply(&guests, ns_r_nxdomain, NULL, &expected);
    dns_answer_from_host(&guests, &answer, &reply);
    ck_assert_uint_eq(reply.length, expected.length);
    ck_assert_mem_eq(reply.data, expected.data, reply.length);
}

TEST_GROUP(guest_names)
{
    tcase_add_test(tests, a_standin_is_as_public_as_its_name);
    tcase_add_loop_test(tests, after_a_restart_an_address_leads_to_its_own_name_or_nowhere,
                        STANDIN_PUBLIC, STANDIN_PRIVATE + 1);
    tcase_add_test(tests, names_that_collide_keep_their_addresses_in_the_next_agent);
    ADD_TABLE(tests, the_guest_answers_for_its_own_names, local_questions);
    ADD_TABLE(tests, what_the_host_has_found_becomes_a_reply, findings);
    tcase_add_test(tests, a_whole_reply_gets_the_id_and_the_spelling_of_the_question);
}
