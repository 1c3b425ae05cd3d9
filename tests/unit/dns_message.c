/* The queries that the agent's resolver takes, and its reply when an answer is too large. */
#include "guest/net/dns_message.h"
#include "tests/unit/suites.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1
/* In octal, since an octal escape ends after three digits. */
#define HEAD(flags, questions, extras) "id" flags "\0\0" questions "\0\0\0\0\0" extras
#define PLAIN HEAD("\1", "\1", "\0")
#define ADDRESS "\0\0\1\0\1"
#define EDNS(room) "\0\0\51" room "\0\0\0\0\0\0"

static const struct {
    const uint8_t *data;
    size_t length;
    const char *name; /* NULL for a refusal */
    uint16_t room;
} queries[] = {
    {BYTES(PLAIN "\4Shop\4test" ADDRESS), "shop.test", 512},
    {BYTES(HEAD("\1", "\1", "\1") "\4test" ADDRESS EDNS("\20\0")), "test", 4096},
    {BYTES(HEAD("\1", "\1", "\1") "\4test" ADDRESS EDNS("\0\1")), "test", 512},
    {BYTES(PLAIN "\3a.b\4test" ADDRESS), "", 512},
    {BYTES(PLAIN "\3a\0b\4test" ADDRESS), "", 512},
    {BYTES(PLAIN ADDRESS), "", 512},
    {BYTES(PLAIN "\4test\0\0\1"), NULL},
    {BYTES(PLAIN "\300\14\0\1\0\1"), NULL},
    {BYTES(HEAD("\201", "\1", "\0") "\4test" ADDRESS), NULL},
    {BYTES(HEAD("\1", "\2", "\0") "\4test" ADDRESS "\4test" ADDRESS), NULL},
    {BYTES("id"), NULL},
};

START_TEST(a_query_gives_a_host_name_or_none)
{
    struct dns_question question;
    const bool parsed = dns_message_parse(queries[_i].data, queries[_i].length, &question);
    ck_assert_pstr_eq(parsed ? question.name : NULL, queries[_i].name);
    if (parsed)
        ck_assert_uint_eq(question.room, queries[_i].room);
}

START_TEST(a_truncated_reply_repeats_the_question)
{
    static const char expected[] = "id\203\200\0\1\0\0\0\0\0\0\4Test" ADDRESS;
    struct dns_question question;
    AUTO_BUFFER struct buffer reply = {0};
    ck_assert(dns_message_parse(BYTES(PLAIN "\4Test" ADDRESS), &question));
    dns_message_truncated(&question, &reply);
    ck_assert_uint_eq(reply.length, sizeof(expected) - 1);
    ck_assert_mem_eq(reply.data, expected, reply.length);
}

TEST_GROUP(dns_message)
{
    ADD_TABLE(tests, a_query_gives_a_host_name_or_none, queries);
    tcase_add_test(tests, a_truncated_reply_repeats_the_question);
}
