/*
 * What yard-egress answers by itself. It has no yardd here and so no resolver: nothing is dialled,
 * and a request that it permits stays open.
 */
#include <arpa/nameser.h>

#include "common/loop/loop.h"
#include "common/net/connect_outcome.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/protocol/lookup.h"
#include "common/text.h"
#include "egress/approval.h"
#include "egress/current_rules.h"
#include "egress/guest_port.h"
#include "egress/net/proxy.h"
#include "egress/supervisor/protocol.h"
#include "tests/unit/suites.h"

#define WAITS "waits"

struct request {
    struct stream stream;
    char answer[16];
    bool reset;
};

/* Spells the bytes as digits. */
static void keep(struct stream *stream, const char *data, size_t length)
{
    struct request *request = (struct request *)stream;
    for (size_t i = 0; i < length; i++)
        request->answer[i] = (char)('0' + data[i]);
}

static void ignore(struct stream *stream)
{
}

static void note_reset(struct stream *stream)
{
    ((struct request *)stream)->reset = true;
}

static const char *ask(const char *target)
{
    static const struct stream_kind kind = {keep, ignore, note_reset};
    static struct request requests[2 * EGRESS_CONNECTION_LIMIT];
    static size_t count;
    struct request *request = &requests[count++];
    request->stream.kind = &kind;
    guest_port_serve(&request->stream, target);
    if (request->reset)
        return "reset";
    return *request->answer ? request->answer : WAITS;
}

static void set_mode(enum policy_mode mode)
{
    AUTO_EGRESS_RULES struct egress_rules rules = {.policy.mode = mode};
    struct error error;
    loop_open();
    policy_add(&rules.policy, "a.test", POLICY_ALLOW, &error);
    policy_add(&rules.policy, "denied.test", POLICY_DENY, &error);
    current_rules_replace(&rules);
}

/* The numbers are spelled out, since running VMs rely on them. */
static const struct {
    enum policy_mode mode;
    const char *target, *answer;
} requests[] = {
    {POLICY_ALLOWLIST, "connect tcp a.test 443", WAITS},
    {POLICY_ALLOWLIST, "connect tcp a.test 8443", "3"},
    {POLICY_ALLOWLIST, "connect tcp host.yard.internal 80", "3"},
    {POLICY_ALLOWLIST, "connect tcp a.test", "reset"},
    {POLICY_ALLOWLIST, "tcp a.test 8443", "reset"},
    {POLICY_ALLOWLIST, "lookup 1 a.test", WAITS},
    {POLICY_ALLOWLIST, "lookup 257 a.test", WAITS},
    {POLICY_ALLOWLIST, "lookup 1 b.test", "34"},
    {POLICY_ALLOWLIST, "lookup 28 _dmarc.a.test", "34"},
    {POLICY_ALLOWLIST, "lookup 16 _dmarc.a.test", WAITS},
    {POLICY_ALLOWLIST, "lookup 1 denied.test", "30"},
    {POLICY_ALLOWLIST, "resolve 1 b.test", "3"},
    {POLICY_ALLOWLIST, "lookup 65 a.test", "00"},
    {POLICY_PUBLIC, "lookup 65 a.test", WAITS},
    {POLICY_OPEN, "lookup 252 a.test", "40"},
    {POLICY_OPEN, "lookup 65536 a.test", "10"},
    {POLICY_NONE, "lookup 1 a.test", "30"},
    {POLICY_NONE, "lookup 1 host.yard.internal", "02"},
    {POLICY_ALLOWLIST, "lookup 12 10.113.0.203.in-addr.arpa", "34"},
    {POLICY_PUBLIC, "lookup 12 10.113.0.203.in-addr.arpa", WAITS},
    {POLICY_PUBLIC, "lookup 12 10.0.99.10.in-addr.arpa", "30"},
    {POLICY_PUBLIC, "lookup 12 word.in-addr.arpa", "30"},
    {POLICY_OPEN, "lookup 12 10.0.99.10.in-addr.arpa", WAITS},
};

START_TEST(a_request_is_answered_at_once_or_waits_for_the_resolver)
{
    set_mode(requests[_i].mode);
    ck_assert_str_eq(ask(requests[_i].target), requests[_i].answer);
}

START_TEST(a_connection_past_the_limit_is_told_to_come_back)
{
    /* As yard-egress does. A login's soft limit is 1024. */
    process_raise_file_limit();
    set_mode(POLICY_PUBLIC);
    for (int i = 0; i < EGRESS_CONNECTION_LIMIT; i++)
        ck_assert_str_eq(ask("connect tcp a.test 443"), WAITS);
    ck_assert_int_eq(*ask("connect tcp a.test 443") - '0', CONNECT_BUSY);
    ck_assert_str_eq(ask("lookup 1 a.test"), WAITS);
}

START_TEST(a_lookup_past_the_limit_is_told_to_come_back)
{
    set_mode(POLICY_PUBLIC);
    for (int i = 0; i < EGRESS_LOOKUP_LIMIT; i++)
        ck_assert_str_eq(ask("lookup 1 a.test"), WAITS);
    ck_assert_int_eq(ask("lookup 1 a.test")[1] - '0', LOOKUP_BUSY);
    ck_assert_str_eq(ask("connect tcp a.test 443"), WAITS);
}

static const struct {
    struct proxy_settings settings;
    uint16_t port;
    const char *chosen, *last_resort;
} proxies[] = {
    {{.http = "plain", .https = "secure"}, 80, "http://plain", "http://secure"},
    {{.http = "plain", .https = "secure"}, 443, "http://secure", "http://secure"},
    {{.http = "plain", .https = "secure"}, 22, NULL, "http://secure"},
    {{.https = "secure"}, 80, NULL, "http://secure"},
    {{.http = "plain"}, 443, NULL, NULL},
    {{.https = "secure", .all = "socks5h://all"}, 5432, "socks5h://all", "http://secure"},
    {{.https = "secure", .all = "all", .exceptions = "b.test, .test"}, 443, NULL, NULL},
};

START_TEST(the_proxy_is_the_one_that_curl_would_choose)
{
    const struct endpoint endpoint = {TRANSPORT_TCP, "a.test", proxies[_i].port};
    AUTO_FREE char *chosen = proxy_for(&proxies[_i].settings, &endpoint);
    AUTO_FREE char *last_resort = proxy_of_last_resort(&proxies[_i].settings, &endpoint);
    ck_assert_pstr_eq(chosen, proxies[_i].chosen);
    ck_assert_pstr_eq(last_resort, proxies[_i].last_resort);
}

static void ask_the_user(void)
{
    set_mode(POLICY_ALLOWLIST);
    AUTO_EGRESS_RULES struct egress_rules rules;
    egress_rules_copy(&rules, current_rules());
    rules.policy.asks = true;
    current_rules_replace(&rules);
}

static const char *const with_asking[][2] = {
    {"connect tcp b.test 443", WAITS},    {"connect tcp a.test 22", WAITS},
    {"connect tcp denied.test 443", "3"}, {"connect tcp host.yard.internal 80", "3"},
    {"udp b.test 53", "reset"},           {"lookup 1 b.test", "34"},
};

START_TEST(only_a_connection_that_is_merely_unlisted_waits_for_the_user)
{
    ask_the_user();
    ck_assert_str_eq(ask(with_asking[_i][0]), with_asking[_i][1]);
}

START_TEST(a_guest_cannot_make_more_than_a_few_wait_for_the_user)
{
    ask_the_user();
    for (int i = 0; i <= EGRESS_QUESTION_LIMIT; i++) {
        AUTO_FREE char *target = text_format("connect tcp %d.b.test 443", i);
        ck_assert_str_eq(ask(target), i < EGRESS_QUESTION_LIMIT ? WAITS : "3");
    }
    for (int i = 1; i <= EGRESS_WAITER_LIMIT; i++)
        ck_assert_str_eq(ask("connect tcp 0.b.test 443"), i < EGRESS_WAITER_LIMIT ? WAITS : "3");
    approval_decide(&(struct endpoint){TRANSPORT_TCP, "0.b.test", 443}, VERDICT_REJECTED);
    ck_assert_str_eq(ask("connect tcp c.test 443"), WAITS);
}

TEST_GROUP(egress_requests)
{
    ADD_TABLE(tests, a_request_is_answered_at_once_or_waits_for_the_resolver, requests);
    tcase_add_test(tests, a_connection_past_the_limit_is_told_to_come_back);
    tcase_add_test(tests, a_lookup_past_the_limit_is_told_to_come_back);
    ADD_TABLE(tests, the_proxy_is_the_one_that_curl_would_choose, proxies);
    ADD_TABLE(tests, only_a_connection_that_is_merely_unlisted_waits_for_the_user, with_asking);
    tcase_add_test(tests, a_guest_cannot_make_more_than_a_few_wait_for_the_user);
}
