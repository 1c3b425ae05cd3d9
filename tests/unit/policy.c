/* These only ask the policy. Nothing is dialled. */
#include "model/policy.h"
#include "tests/unit/suites.h"

static const char *const spellings[][2] = {
    {"Example.COM.", "example.com"},
    {"*.example.com:8000-8100,22", "*.example.com:8000-8100,22"},
    {"203.0.113.9/24:22", "203.0.113.0/24:22"},
    {"::ffff:203.0.113.9", "203.0.113.9"},
    {"2001:db8::/32:443", "[2001:db8::/32]:443"},
    {"[2001:db8::1]:*", "[2001:db8::1]:1-65535"},
    {"127.0.0.1", NULL},
    {"0x7f.1", NULL},
    {"2130706433", NULL},
    {"*", NULL},
    {"a.*.com", NULL},
    {"a..b", NULL},
    {"a:0", NULL},
    {"a:65536", NULL},
    {"a; flush ruleset", NULL},
};

START_TEST(rules_have_one_spelling)
{
    struct rule rule;
    struct error error;
    AUTO_FREE char *text =
        rule_parse(spellings[_i][0], &rule, &error) < 0 ? NULL : rule_text(&rule);
    ck_assert_pstr_eq(text, spellings[_i][1]);
}

static const struct {
    enum policy_mode mode;
    enum policy_effect effect;
    const char *rule, *name, *address;
    uint16_t port;
    bool host_owned;
    enum policy_verdict verdict;
} cases[] = {
    {POLICY_PUBLIC, 0, NULL, "a.test", "203.0.113.1", 22, false, VERDICT_ALLOWED},
    {POLICY_NONE, POLICY_ALLOW, "a.test", "a.test", "203.0.113.1", 80, false, VERDICT_OFFLINE},
    {POLICY_PUBLIC, 0, NULL, "a.test", "192.168.0.1", 80, false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, 0, NULL, NULL, "::ffff:10.0.0.1", 80, false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, 0, NULL, NULL, "64:ff9b::a00:1", 80, false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, 0, NULL, NULL, "2002:a00:1::", 80, false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, 0, NULL, NULL, "fd12::1", 80, false, VERDICT_PRIVATE},
    {POLICY_OPEN, 0, NULL, NULL, "192.168.0.1", 80, false, VERDICT_ALLOWED},
    {POLICY_OPEN, 0, NULL, NULL, "169.254.0.9", 80, false, VERDICT_LINK_LOCAL},
    {POLICY_OPEN, 0, NULL, NULL, "fe80::1", 80, false, VERDICT_LINK_LOCAL},
    {POLICY_OPEN, 0, NULL, NULL, "192.168.0.1", 80, true, VERDICT_HOST},
    {POLICY_OPEN, 0, NULL, NULL, "0.0.0.0", 80, false, VERDICT_LOOPBACK},
    {POLICY_OPEN, 0, NULL, NULL, "::", 80, false, VERDICT_LOOPBACK},
    {POLICY_OPEN, POLICY_ALLOW, "a.test", "a.test", "::1", 80, false, VERDICT_LOOPBACK},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "a.test", "a.test", "10.0.0.1", 443, false, VERDICT_ALLOWED},
    {POLICY_ALLOWLIST, POLICY_ALLOW_PUBLIC, "a.test", "a.test", "10.0.0.1", 443, false,
     VERDICT_PRIVATE},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "a.test", "a.test", "203.0.113.1", 22, false,
     VERDICT_UNLISTED},
    {POLICY_PUBLIC, POLICY_ALLOW, "a.test", "a.test", "10.0.0.1", 22, false, VERDICT_PRIVATE},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "*.a.test", "b.a.test", "10.0.0.1", 80, false,
     VERDICT_PRIVATE},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "*.a.test", "ba.test", "203.0.113.1", 80, false,
     VERDICT_UNLISTED},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "*.a.test", "a.test", "203.0.113.1", 80, false,
     VERDICT_UNLISTED},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "10.1.0.0/16", NULL, "10.1.2.3", 5432, false, VERDICT_ALLOWED},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "0.0.0.0/0", NULL, "10.1.2.3", 80, false, VERDICT_PRIVATE},
    {POLICY_ALLOWLIST, POLICY_ALLOW, "::/0", NULL, "203.0.113.1", 80, false, VERDICT_UNLISTED},
    {POLICY_PUBLIC, POLICY_DENY, "a.test", "a.test", "203.0.113.1", 22, false, VERDICT_DENIED},
    {POLICY_PUBLIC, POLICY_DENY, "203.0.113.0/24", "a.test", "203.0.113.1", 80, false,
     VERDICT_DENIED},
};

START_TEST(the_dialled_address_decides)
{
    struct policy policy = {.mode = cases[_i].mode};
    struct address address;
    struct error error;
    ck_assert(address_parse(cases[_i].address, &address));
    ck_assert(!cases[_i].rule ||
              policy_add(&policy, cases[_i].rule, cases[_i].effect, &error) == 0);
    ck_assert_int_eq(policy_check_address(&policy, cases[_i].name, &address, cases[_i].port,
                                          cases[_i].host_owned),
                     cases[_i].verdict);
    policy_free(&policy);
}

static const struct {
    enum policy_mode mode;
    const char *name, *address;
    bool host_owned;
    enum policy_verdict verdict;
} fake_cases[] = {
    {POLICY_PUBLIC, "a.test", "198.19.0.7", false, VERDICT_ALLOWED},
    {POLICY_PUBLIC, NULL, "198.19.0.7", false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, "a.test", "198.18.0.1", true, VERDICT_HOST},
    {POLICY_PUBLIC, "a.test", "10.0.0.1", false, VERDICT_PRIVATE},
    {POLICY_PUBLIC, "a.test", "fd00:ec2::1", false, VERDICT_LINK_LOCAL},
    {POLICY_ALLOWLIST, "a.wild.test", "198.19.0.7", false, VERDICT_ALLOWED},
    {POLICY_ALLOWLIST, "a.test", "198.19.0.7", false, VERDICT_UNLISTED},
};

START_TEST(a_fake_range_opens_only_what_a_permitted_name_leads_to)
{
    AUTO_POLICY struct policy policy = {.mode = fake_cases[_i].mode};
    AUTO_POLICY struct policy copy = {0};
    struct address address;
    struct error error;
    ck_assert(address_parse(fake_cases[_i].address, &address));
    ck_assert_int_eq(policy_add(&policy, "*.wild.test", POLICY_ALLOW, &error), 0);
    ck_assert_int_eq(policy_add_fake_range(&policy, "198.18.0.0/15", &error), 0);
    ck_assert_int_eq(policy_add_fake_range(&policy, "fc00::/7", &error), 0);
    policy_copy(&copy, &policy);
    ck_assert_int_eq(
        policy_check_address(&copy, fake_cases[_i].name, &address, 443, fake_cases[_i].host_owned),
        fake_cases[_i].verdict);
}

static const char *const bad_fake_ranges[][2] = {
    {"a.test", "is not a range"},          {"198.18.0.0/15:80", "is not a range"},
    {"0.0.0.0/0", "a private block"},      {"10.0.0.0/7", "a private block"},
    {"169.254.0.0/16", "a private block"}, {"203.0.113.0/24", "a private block"},
};

START_TEST(a_fake_range_must_be_private)
{
    AUTO_POLICY struct policy policy = {0};
    struct error error;
    ck_assert_int_eq(policy_add_fake_range(&policy, bad_fake_ranges[_i][0], &error), -1);
    assert_has(error.message, bad_fake_ranges[_i][1]);
}

TEST_GROUP(policy)
{
    ADD_TABLE(tests, a_fake_range_opens_only_what_a_permitted_name_leads_to, fake_cases);
    ADD_TABLE(tests, a_fake_range_must_be_private, bad_fake_ranges);
    ADD_TABLE(tests, rules_have_one_spelling, spellings);
    ADD_TABLE(tests, the_dialled_address_decides, cases);
}
