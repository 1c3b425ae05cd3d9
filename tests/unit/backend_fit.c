/* Plans held against small backends that differ only in what they can do. */
#include "backends/fit.h"
#include "backends/registry.h"
#include "common/text.h"
#include "tests/unit/suites.h"

static const struct backend bare = {.name = "bare"};
static const struct backend routed = {.name = "routed",
                                      .capabilities = CAPABILITY_READONLY_SHARES,
                                      .network = &(const struct backend_network){0}};
static const struct backend full = {.name = "full",
                                    .capabilities =
                                        CAPABILITY_READONLY_SHARES | CAPABILITY_GUARDED_FOLDERS,
                                    .channel = &(const struct backend_channel){0}};

/* As a project with no config gets it. */
static struct plan *usual_plan(void)
{
    registry_use((const struct backend *const[]){&bare, &routed, &full, NULL});
    struct plan *plan = plan_new();
    plan->network.mode = POLICY_PUBLIC;
    plan->idle_seconds = 900;
    struct share *share = share_list_add(&plan->shares, "/project", true);
    text_list_add(&share->readonly, ".git/hooks");
    text_list_add(&share->pinned, ".git");
    return plan;
}

static void assert_fits(struct plan *plan, const struct backend *backend)
{
    struct error error;
    ck_assert_msg(fit_plan(plan, backend, &error) == 0, "%s", error.message);
    ck_assert_str_eq(plan->backend, backend->name);
}

static void assert_refused(struct plan *plan, const struct backend *backend, const char *what,
                           const char *advice)
{
    struct error error;
    ck_assert_int_eq(fit_plan(plan, backend, &error), -1);
    ck_assert_int_eq(error.code, ERROR_CONFIG);
    assert_has(error.message, what);
    assert_has(error.hint, advice);
}

START_TEST(a_backend_that_can_do_it_all_changes_nothing)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    assert_fits(plan, &full);
    ck_assert_int_eq(plan->network.reach, POLICY_PUBLIC);
    ck_assert_uint_eq(plan->idle_seconds, 900);
    ck_assert(text_list_has(&plan->shares.items[0].readonly, ".git/hooks"));
    ck_assert_uint_eq(plan->limits.count, 0);
}

START_TEST(defaults_that_do_not_hold_are_taken_out_and_told_of)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    assert_fits(plan, &bare);
    ck_assert_int_eq(plan->network.reach, POLICY_OPEN);
    ck_assert_uint_eq(plan->idle_seconds, 0);
    ck_assert_uint_eq(plan->shares.items[0].readonly.count, 0);
    ck_assert_uint_eq(plan->shares.items[0].pinned.count, 0);
    ck_assert_uint_eq(plan->limits.count, 2);
    assert_has(plan->limits.items[0], "the bare backend cannot keep the VM from writing git hooks");
    assert_has(plan->limits.items[1], "the bare backend has no firewall");
}

START_TEST(a_firewall_in_the_guest_holds_the_mode_and_says_who_can_lift_it)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    assert_fits(plan, &routed);
    ck_assert_int_eq(plan->network.reach, POLICY_PUBLIC);
    assert_has(plan->limits.items[plan->limits.count - 1], "code that gets root can lift it");
}

START_TEST(a_setting_that_was_asked_for_in_vain_is_refused)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    plan->accelerator = ACCELERATOR_KVM;
    assert_refused(plan, &bare, "YARD_ACCEL cannot work with the bare backend", "`backend: full`");
    registry_use((const struct backend *const[]){&bare, NULL});
    assert_refused(plan, &bare, "YARD_ACCEL", "this yard was built without");
}

START_TEST(a_wildcard_in_an_allowlist_needs_filtering_on_the_host)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    struct text_list *rules = _i ? &plan->network.public_rules : &plan->network.rules;
    text_list_add(rules, "site.test");
    text_list_add(rules, "*.wild.test");
    assert_fits(plan, &routed);
    plan->network.mode = POLICY_ALLOWLIST;
    assert_refused(plan, &routed, "the wildcard *.wild.test", "`backend: full`");
    assert_fits(plan, &full);
}

START_TEST(a_set_keeps_its_named_hosts_where_wildcards_cannot_work)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    plan->network.mode = POLICY_ALLOWLIST;
    struct text_list *rules = _i ? &plan->network.public_rules : &plan->network.rules;
    text_list_add(rules, "*.wild.test");
    text_list_add(rules, "site.test");
    plan_add_rule_set(&plan->network.sets, "own", rules);
    text_list_add(&plan->network.allow, "@own");
    assert_fits(plan, &full);
    ck_assert_uint_eq(rules->count, 2);

    AUTO_PLAN struct plan *with_own_wildcard = plan_copy(plan);
    text_list_add(&with_own_wildcard->network.allow, "*.wild.test");
    assert_refused(with_own_wildcard, &routed, "the wildcard *.wild.test", "`backend: full`");

    assert_fits(plan, &routed);
    ck_assert_uint_eq(rules->count, 1);
    ck_assert_str_eq(rules->items[0], "site.test");
    assert_has(plan->limits.items[0], "not all of *.wild.test");
}

START_TEST(a_read_only_share_needs_more_if_it_lies_inside_a_writable_one)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    share_list_add(&plan->shares, "/project-docs", false);
    assert_refused(plan, &bare, "the read-only /project-docs", "`backend: routed`");
    assert_fits(plan, &routed);
    share_list_add(&plan->shares, "/project/docs", false);
    assert_refused(plan, &routed, "the read-only /project/docs", "`backend: full`");
    assert_fits(plan, &full);
}

static int refuse_all(const struct plan *plan, struct error *error)
{
    error_set(error, ERROR_CONFIG, "no plan suits it");
    return error_hint(error, "try another");
}

START_TEST(a_backend_may_refuse_for_reasons_of_its_own)
{
    AUTO_PLAN struct plan *plan = usual_plan();
    const struct backend fussy = {.name = "fussy", .check_plan = refuse_all};
    assert_refused(plan, &fussy, "no plan suits it", "try another");
}

TEST_GROUP(backend_fit)
{
    tcase_add_test(tests, a_backend_that_can_do_it_all_changes_nothing);
    tcase_add_test(tests, defaults_that_do_not_hold_are_taken_out_and_told_of);
    tcase_add_test(tests, a_firewall_in_the_guest_holds_the_mode_and_says_who_can_lift_it);
    tcase_add_test(tests, a_setting_that_was_asked_for_in_vain_is_refused);
    tcase_add_loop_test(tests, a_wildcard_in_an_allowlist_needs_filtering_on_the_host, 0, 2);
    tcase_add_loop_test(tests, a_set_keeps_its_named_hosts_where_wildcards_cannot_work, 0, 2);
    tcase_add_test(tests, a_read_only_share_needs_more_if_it_lies_inside_a_writable_one);
    tcase_add_test(tests, a_backend_may_refuse_for_reasons_of_its_own);
}
