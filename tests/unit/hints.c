/* Hints and suggested allow lists. These only ask the policy, and nothing is dialled. */
#include "common/buffer.h"
#include "common/net/refusal_notes.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "daemon/egress/egress_report.h"
#include "tests/unit/suites.h"

/* A project's rules. Each text is a list of words. */
struct rules {
    enum policy_mode mode;
    const char *allow, *granted, *denied;
    uint16_t host_port;
};

/* An entry of the log. */
struct logged {
    const char *host;
    uint16_t port;
    enum policy_verdict verdict;
    const char *address;
};

static void split(const char *words, struct text_list *list)
{
    AUTO_FREE char *copy = text_copy(words ? words : "");
    for (char *rest = copy, *word; (word = strsep(&rest, " "));)
        if (*word)
            text_list_add(list, word);
}

static void add_set(struct plan *plan, const char *name, const char *words)
{
    AUTO_TEXT_LIST struct text_list rules = {0};
    split(words, &rules);
    plan_add_rule_set(&plan->network.sets, name, &rules);
}

/* Gives the rules that the words stand for, as `yard allow` and the config do. */
static void expand(const struct plan *plan, const char *words, struct text_list *rules)
{
    AUTO_TEXT_LIST struct text_list list = {0};
    split(words, &list);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i][0] != '@')
            text_list_add(rules, list.items[i]);
        for (size_t j = 0; list.items[i][0] == '@' && j < plan->network.sets.count; j++)
            if (text_equal(plan->network.sets.items[j].name, list.items[i] + 1))
                text_list_add_all(rules, &plan->network.sets.items[j].rules);
    }
}

static void grant(const struct plan *plan, struct grant_list *grants, const char *words, bool allow)
{
    AUTO_TEXT_LIST struct text_list rules = {0};
    expand(plan, words, &rules);
    for (size_t i = 0; i < rules.count; i++)
        grant_list_set(grants, rules.items[i], allow, 0);
}

/* `later` has the operands of one more `yard allow`, or is NULL. */
static struct hint_basis *basis_of(const struct rules *rules, const char *later,
                                   enum policy_mode widest_mode)
{
    AUTO_PLAN struct plan *plan = plan_new();
    plan->network.mode = rules->mode;
    plan->enforced.widest_mode = POLICY_OPEN;
    add_set(plan, "forge", "forge.test forge.test:22 *.forge.test *.files.test");
    add_set(plan, "images", "images.test blobs.files.test");
    split(rules->allow, &plan->network.allow);
    expand(plan, rules->allow, &plan->network.rules);
    if (rules->host_port)
        port_list_add(&plan->network.host_ports, rules->host_port);
    AUTO_GRANTS struct grant_list grants = {0};
    grant(plan, &grants, rules->granted, true);
    grant(plan, &grants, rules->denied, false);
    grant(plan, &grants, later, true);
    return hint_basis_new(plan, &grants, widest_mode);
}

static json_t *log_of(const struct logged *entries, size_t count)
{
    json_t *log = json_array();
    for (size_t i = 0; i < count && entries[i].host; i++) {
        const struct logged *entry = &entries[i];
        json_array_append_new(log, json_pack("{ss si ss sb ss si ss*}", "host", entry->host, "port",
                                             entry->port, "transport", entry->port ? "tcp" : "dns",
                                             "allowed", entry->verdict == VERDICT_ALLOWED, "reason",
                                             policy_verdict_text(entry->verdict), "last",
                                             (int)i + 1, "address", entry->address));
    }
    return log;
}

static json_t *hinted(const struct logged *entry, const struct rules *rules, const char *later)
{
    AUTO_HINT_BASIS struct hint_basis *basis = basis_of(rules, later, POLICY_OPEN);
    json_auto_t *log = log_of(entry, 1);
    egress_report_add_hints(log, basis);
    return json_incref(json_array_get(log, 0));
}

static const struct {
    struct rules rules;
    struct logged entry;
    const char *operands; /* as a shell would need them */
} commands[] = {
    {{POLICY_ALLOWLIST}, {"a.test", 443, VERDICT_UNLISTED}, "a.test"},
    {{POLICY_ALLOWLIST}, {"a.test", 0, VERDICT_UNLISTED}, "a.test"},
    {{POLICY_ALLOWLIST, "a.test"}, {"a.test", 8443, VERDICT_UNLISTED}, "a.test:8443"},
    {{POLICY_ALLOWLIST}, {"-a.test", 80, VERDICT_UNLISTED}, "-- -a.test"},
    {{POLICY_ALLOWLIST}, {"203.0.113.5", 80, VERDICT_UNLISTED}, "203.0.113.5:80"},
    {{POLICY_ALLOWLIST}, {"2001:db8::1", 80, VERDICT_UNLISTED}, "'[2001:db8::1]:80'"},
    {{POLICY_ALLOWLIST}, {"a.test", 22, VERDICT_OFFLINE}, "a.test:22"},

    {{POLICY_ALLOWLIST}, {"api.forge.test", 443, VERDICT_UNLISTED}, "@forge"},
    {{POLICY_ALLOWLIST}, {"forge.test", 22, VERDICT_UNLISTED}, "@forge"},
    {{POLICY_ALLOWLIST}, {"forge.test", 8443, VERDICT_UNLISTED}, "forge.test:8443"},
    {{POLICY_ALLOWLIST}, {"blobs.files.test", 443, VERDICT_UNLISTED}, "@images"},
    {{POLICY_ALLOWLIST, .denied = "forge.test"},
     {"api.forge.test", 443, VERDICT_UNLISTED},
     "api.forge.test"},

    {{POLICY_PUBLIC}, {"in.forge.test", 443, VERDICT_PRIVATE, "10.0.0.1"}, "in.forge.test"},
    {{POLICY_PUBLIC}, {"in.forge.test", 443, VERDICT_PRIVATE}, "in.forge.test"},
    {{POLICY_PUBLIC}, {"forge.test", 443, VERDICT_PRIVATE, "10.0.0.1"}, "@forge"},
    {{POLICY_OPEN}, {"203.0.113.1", 7070, VERDICT_HOST}, "203.0.113.1:7070"},

    {{POLICY_PUBLIC, .denied = "a.test"}, {"a.test", 0, VERDICT_DENIED}, "a.test"},
    {{POLICY_ALLOWLIST, .denied = "a.test"}, {"a.test", 22, VERDICT_DENIED}, "a.test:22"},
    {{POLICY_PUBLIC, .denied = "a.test:80,22"}, {"a.test", 22, VERDICT_DENIED}, "a.test:80,22"},
    {{POLICY_PUBLIC, .denied = "*.a.test b.test"}, {"b.a.test", 80, VERDICT_DENIED}, "'*.a.test'"},
    {{POLICY_ALLOWLIST, .denied = "*.a.test"},
     {"b.a.test", 22, VERDICT_DENIED},
     "'*.a.test' b.a.test:22"},
    {{POLICY_PUBLIC, .denied = "203.0.113.0/24 192.0.2.0/24"},
     {"a.test", 80, VERDICT_DENIED, "203.0.113.5"},
     "203.0.113.0/24"},
};

/* Caller frees. */
static char *without_quoting(const char *operands)
{
    struct buffer plain = {0};
    for (const char *at = operands + (text_starts(operands, "-- ") ? 3 : 0); *at; at++)
        if (*at != '\'')
            buffer_add(&plain, at, 1);
    return buffer_take(&plain);
}

START_TEST(the_first_command_works_and_is_not_advised_again)
{
    json_auto_t *before = hinted(&commands[_i].entry, &commands[_i].rules, NULL);
    AUTO_FREE char *expected = text_format("yard allow %s", commands[_i].operands);
    ck_assert_str_eq(json_text(before, "command"), expected);
    ck_assert(!json_flag(before, "allowed_now"));

    AUTO_FREE char *words = without_quoting(commands[_i].operands);
    const json_t *rules = json_at(before, "allow_rules");
    AUTO_BUFFER struct buffer listed = {0};
    for (size_t i = 0; i < json_array_size(rules); i++)
        buffer_printf(&listed, "%s%s", i ? " " : "", json_text_item(rules, i));
    ck_assert_str_eq(buffer_text(&listed), words);
    json_auto_t *after = hinted(&commands[_i].entry, &commands[_i].rules, words);
    ck_assert(json_flag(after, "allowed_now"));
    ck_assert(json_is_null(json_at(after, "command")));
    ck_assert_uint_eq(json_array_size(json_at(after, "allow_rules")), 0);
}

static const struct {
    struct rules rules;
    struct logged entry;
} settled[] = {
    {{POLICY_PUBLIC}, {"a.test", 22, VERDICT_UNLISTED}},
    {{POLICY_ALLOWLIST, "*.a.test"}, {"b.a.test", 80, VERDICT_UNLISTED}},
    {{POLICY_PUBLIC, .granted = "10.0.0.0/24"}, {"a.test", 80, VERDICT_PRIVATE, "10.0.0.1"}},
    {{POLICY_OPEN}, {"a.test", 80, VERDICT_PRIVATE}},
    {{POLICY_NONE, .host_port = 5432}, {GUEST_HOST_NAME, 5432, VERDICT_LOOPBACK}},
};

START_TEST(what_was_allowed_in_another_way_gets_no_hint)
{
    json_auto_t *entry = hinted(&settled[_i].entry, &settled[_i].rules, NULL);
    ck_assert(json_flag(entry, "allowed_now"));
    ck_assert(json_is_null(json_at(entry, "command")));
    ck_assert(json_is_null(json_at(entry, "advice")));
}

static const struct {
    struct rules rules;
    struct logged entry;
    const char *advice;
} advised[] = {
    {{POLICY_NONE}, {"a.test", 22, VERDICT_OFFLINE}, "allowlist and add \"a.test:22\" to"},
    {{POLICY_NONE}, {"a.test", 0, VERDICT_OFFLINE}, "put :PORT after the name"},
    {{POLICY_ALLOWLIST, .denied = "a.test"}, {"a.test", 0, VERDICT_DENIED}, "put :PORT after"},
    {{POLICY_PUBLIC}, {"a.test", 443, VERDICT_PROXY_REFUSED}, "NO_PROXY"},
    {{POLICY_NONE}, {"forge.test", 80, VERDICT_UNLISTED}, "allowlist and add \"@forge\" to"},
    {{POLICY_NONE}, {GUEST_HOST_NAME, 5432, VERDICT_LOOPBACK}, "add 5432 to network.hostPorts"},
    {{POLICY_OPEN},
     {"a.test", 5432, VERDICT_LOOPBACK, "127.0.0.1"},
     "`yard trust`, and connect to " GUEST_HOST_NAME ":5432"},
    {{POLICY_PUBLIC}, {"a.test", 443, VERDICT_PRIVATE, "198.18.0.7"}, "VPN client"},
    {{POLICY_OPEN, .host_port = 80}, {GUEST_HOST_NAME, 80, VERDICT_OTHER_VM}, "one project"},
};

START_TEST(where_a_grant_is_not_the_cure_there_is_advice)
{
    json_auto_t *entry = hinted(&advised[_i].entry, &advised[_i].rules, NULL);
    assert_has(json_text(entry, "advice"), advised[_i].advice);
    ck_assert(!json_flag(entry, "allowed_now"));
}

START_TEST(every_refusal_has_a_hint)
{
    for (enum policy_verdict verdict = VERDICT_OFFLINE; verdict <= VERDICT_LAST; verdict++)
        ck_assert_msg(policy_verdict_cure(verdict) != CURE_NONE || policy_verdict_advice(verdict),
                      "<%s> has neither a cure nor advice", policy_verdict_text(verdict));
}

START_TEST(a_run_without_a_network_is_told_of_its_option)
{
    AUTO_HINT_BASIS struct hint_basis *basis =
        basis_of(&(struct rules){POLICY_PUBLIC}, NULL, POLICY_NONE);
    json_auto_t *log = log_of(&(struct logged){"a.test", 80, VERDICT_OFFLINE}, 1);
    egress_report_add_hints(log, basis);
    assert_has(json_text(json_array_get(log, 0), "advice"), "--network none");
}

START_TEST(a_refused_look_up_is_folded_into_the_connection)
{
    static const struct logged entries[] = {
        {"a.test", 8443, VERDICT_UNLISTED},
        {"b.test", 0, VERDICT_UNLISTED},
        {"a.test", 0, VERDICT_UNLISTED},
    };
    AUTO_HINT_BASIS struct hint_basis *basis =
        basis_of(&(struct rules){POLICY_ALLOWLIST}, NULL, POLICY_OPEN);
    json_auto_t *log = log_of(entries, COUNT_OF(entries));
    egress_report_add_hints(log, basis);
    ck_assert_uint_eq(json_count(json_array_get(log, 0), "last"), 3);
    AUTO_TEXT_LIST struct text_list notes = {0};
    refusal_notes_add(&notes, log);
    ck_assert_uint_eq(notes.count, 2);
    ck_assert_str_eq(notes.items[0],
                     "yard refused b.test (not in the allow list); to allow it: yard allow b.test");
    ck_assert_str_eq(notes.items[1], "yard refused a.test:8443 (not in the allow list); to allow "
                                     "it: yard allow a.test:8443");
}

START_TEST(an_attempt_counts_once_wherever_it_ended)
{
    static const struct logged entries[] = {
        {"a.test", 80, VERDICT_UNLISTED},
        {"a.test", 0, VERDICT_UNLISTED},
        {"b.test", 80, VERDICT_OFFLINE},
        {"b.test", 0, VERDICT_OFFLINE},
    };
    AUTO_HINT_BASIS struct hint_basis *basis =
        basis_of(&(struct rules){POLICY_ALLOWLIST}, NULL, POLICY_OPEN);
    json_auto_t *log = log_of(entries, COUNT_OF(entries));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        json_object_set_new(json_array_get(log, i), "count", json_integer(1));
    egress_report_add_hints(log, basis);
    ck_assert_uint_eq(json_count(json_array_get(log, 0), "count"), 1);
    ck_assert_uint_eq(json_count(json_array_get(log, 1), "count"), 2);
}

START_TEST(a_reason_from_a_newer_yard_gets_no_hint)
{
    AUTO_HINT_BASIS struct hint_basis *basis =
        basis_of(&(struct rules){POLICY_PUBLIC}, NULL, POLICY_OPEN);
    json_auto_t *log = json_pack("[{ss si ss}]", "host", "a.test", "port", 80, "reason", "new");
    egress_report_add_hints(log, basis);
    ck_assert(!json_flag(json_array_get(log, 0), "allowed_now"));
    ck_assert(json_is_null(json_at(json_array_get(log, 0), "command")));
}

static const struct {
    struct rules rules;
    struct logged entries[5];
    const char *expected;
} suggestions[] = {
    {{POLICY_PUBLIC}, {{0}}, ""},
    {{POLICY_PUBLIC},
     {{"b.test", 443, VERDICT_ALLOWED, "203.0.113.5"},
      {"b.test", 80, VERDICT_ALLOWED},
      {"b.test", 5432, VERDICT_PROXY_REFUSED},
      {"api.forge.test", 443, VERDICT_ALLOWED},
      {"forge.test", 22, VERDICT_ALLOWED}},
     "@forge in-use, b.test in-use, b.test:5432 in-use, "},
    {{POLICY_OPEN},
     {{"in.forge.test", 443, VERDICT_ALLOWED, "10.0.0.1"}, {"10.0.0.2", 22, VERDICT_ALLOWED}},
     "10.0.0.2:22 in-use, in.forge.test in-use, "},
    {{POLICY_ALLOWLIST, "*.a.test idle.test", .host_port = 5432},
     {{"b.a.test", 443, VERDICT_ALLOWED},
      {"c.test", 0, VERDICT_UNLISTED},
      {"c.test", 8443, VERDICT_UNLISTED},
      {"d.test", 0, VERDICT_UNLISTED},
      {GUEST_HOST_NAME, 5432, VERDICT_ALLOWED}},
     "*.a.test in-use, c.test:8443 new, d.test new, " GUEST_HOST_NAME ":5432 in-use, "
     "idle.test unused, "},
    {{POLICY_NONE, .denied = "forge.test"},
     {{"a.test", 80, VERDICT_OFFLINE},
      {"forge.test", 80, VERDICT_ALLOWED},
      {"169.254.0.9", 80, VERDICT_OFFLINE},
      {"224.0.0.9", 53, VERDICT_MULTICAST},
      {GUEST_HOST_NAME, 22, VERDICT_LOOPBACK}},
     "169.254.0.9:80 withheld, a.test new, forge.test withheld, " GUEST_HOST_NAME ":22 withheld, "},
};

START_TEST(a_suggestion_has_what_the_traffic_needs)
{
    AUTO_HINT_BASIS struct hint_basis *basis = basis_of(&suggestions[_i].rules, NULL, POLICY_OPEN);
    json_auto_t *log = log_of(suggestions[_i].entries, COUNT_OF(suggestions[_i].entries));
    json_auto_t *rules = egress_report_suggest(log, basis);
    AUTO_BUFFER struct buffer text = {0};
    size_t index;
    json_t *rule;
    json_array_foreach (rules, index, rule)
        buffer_printf(&text, "%s %s, ", json_text(rule, "rule"), json_text(rule, "standing"));
    ck_assert_str_eq(buffer_text(&text), suggestions[_i].expected);
}

TEST_GROUP(hints)
{
    ADD_TABLE(tests, the_first_command_works_and_is_not_advised_again, commands);
    ADD_TABLE(tests, what_was_allowed_in_another_way_gets_no_hint, settled);
    ADD_TABLE(tests, where_a_grant_is_not_the_cure_there_is_advice, advised);
    tcase_add_test(tests, every_refusal_has_a_hint);
    tcase_add_test(tests, a_run_without_a_network_is_told_of_its_option);
    tcase_add_test(tests, a_refused_look_up_is_folded_into_the_connection);
    tcase_add_test(tests, an_attempt_counts_once_wherever_it_ended);
    tcase_add_test(tests, a_reason_from_a_newer_yard_gets_no_hint);
    ADD_TABLE(tests, a_suggestion_has_what_the_traffic_needs, suggestions);
}
