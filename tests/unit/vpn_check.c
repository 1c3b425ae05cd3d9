/* What `up` and `doctor` say of a VPN client's made-up addresses. No resolver is asked. */
#include "daemon/host/vpn_check.h"

#include <unistd.h>

#include "common/buffer.h"
#include "tests/unit/fake/daemon.h"

#define USUAL_FIX "`network: {fakeAddresses: [\"198.18.0.0/15\"]}`"

static const struct {
    enum policy_mode mode;
    const char *answers[2], *configured;
    const char *level, *fix; /* NULL for no finding, and for no notice */
} hosts[] = {
    {POLICY_PUBLIC, {"203.0.113.10"}},
    {POLICY_PUBLIC, {NULL}},
    {POLICY_PUBLIC, {"10.0.0.1"}},
    {POLICY_OPEN, {"198.18.0.7"}},
    {POLICY_NONE, {"198.18.0.7"}},
    {POLICY_PUBLIC, {"198.18.0.7"}, NULL, "warning", USUAL_FIX},
    {POLICY_ALLOWLIST, {"198.19.255.1"}, NULL, "warning", USUAL_FIX},
    {POLICY_PUBLIC, {"198.18.0.7", "fc00::7"}, NULL, "warning", "\"198.18.0.0/15\", \"fc00::/64\""},
    {POLICY_PUBLIC, {"198.19.0.7"}, "198.18.0.0/16", "warning", USUAL_FIX},
    {POLICY_PUBLIC, {"198.18.0.7"}, "198.18.0.0/15", "ok"},
};

static const char *const *answers;
static struct buffer notices;

static void answer(const char *name, struct text_list *addresses)
{
    for (size_t i = 0; i < COUNT_OF(hosts[0].answers) && answers[i]; i++)
        text_list_add(addresses, answers[i]);
}

static void keep_notice(void *context, enum task_news news, const char *text)
{
    buffer_add_text(&notices, text);
}

static const struct task task = {.cancel_fd = -1, .report = keep_notice};

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

START_TEST(made_up_addresses_get_a_fix_until_the_config_covers_them)
{
    AUTO_PLAN struct plan *plan = plan_new();
    plan->network.reach = hosts[_i].mode;
    if (hosts[_i].configured)
        text_list_add(&plan->network.fake_addresses, hosts[_i].configured);
    answers = hosts[_i].answers;
    vpn_check_use(answer);
    AUTO_VPN_CHECK struct vpn_check *check = vpn_check_begin(plan);
    json_auto_t *findings = json_array();
    vpn_check_add_finding(check, findings, &task);
    vpn_check_mention(check, &task);

    const json_t *finding = json_array_get(findings, 0);
    ck_assert_pstr_eq(json_string_value(json_at(finding, "level")), hosts[_i].level);
    if (hosts[_i].fix) {
        assert_has(json_text(finding, "fix"), hosts[_i].fix);
        assert_has(buffer_text(&notices), hosts[_i].fix);
    } else {
        ck_assert_str_eq(buffer_text(&notices), "");
    }
}

static void never_answer(const char *name, struct text_list *addresses)
{
    for (;;)
        pause();
}

START_TEST(up_does_not_wait_for_a_resolver_that_hangs)
{
    vpn_check_use(never_answer);
    request_do("up", NULL);
    ck_assert(status_is("state", "running"));
}

TEST_GROUP(vpn_check)
{
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    ADD_TABLE(tests, made_up_addresses_get_a_fix_until_the_config_covers_them, hosts);
    tcase_add_test(tests, up_does_not_wait_for_a_resolver_that_hangs);
}
