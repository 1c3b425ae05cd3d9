/* Plans as runtime.json keeps them. Those in tests/golden are from the code of 3ec38a8. */
#include "common/text.h"
#include "common/units.h"
#include "config/config.h"
#include "config/keys.h"
#include "tests/unit/suites.h"

static const char *const backends[] = {"libvirt", "lima", "podman"};

static json_t *load(const char *backend)
{
    AUTO_FREE char *path = text_format("tests/golden/plan-3ec38a8-%s.json", backend);
    json_t *stored = json_load_file(path, 0, NULL);
    ck_assert_msg(stored, "cannot read %s", path);
    return stored;
}

static struct plan *read_plan(const json_t *stored)
{
    struct error error;
    struct plan *plan = config_plan_from_json(stored, &error);
    ck_assert_msg(plan, "%s", error.message);
    return plan;
}

static void assert_damaged(const json_t *stored, const char *name)
{
    struct error error;
    ck_assert_msg(!config_plan_from_json(stored, &error), "a damaged `%s` was read", name);
    assert_has(error.message, "damaged");
    assert_has(error.message, name);
}

/* Takes over the value, and removes the key if that is NULL. */
static void replace(json_t *stored, const char *path, json_t *value)
{
    const char *dot = strrchr(path, '.');
    AUTO_FREE char *section = text_slice(path, dot ? (size_t)(dot - path) : 0);
    json_t *holder = dot ? json_at(stored, section) : stored;
    const char *name = dot ? dot + 1 : path;
    ck_assert_int_eq(
        value ? json_object_set_new(holder, name, value) : json_object_del(holder, name), 0);
}

START_TEST(a_stored_plan_is_written_back_whole)
{
    json_auto_t *stored = load(backends[_i]);
    struct plan *plan = read_plan(stored);
    ck_assert_str_eq(plan->backend, backends[_i]);
    AUTO_PLAN struct plan *copy = plan_copy(plan);
    plan_release(plan);
    json_auto_t *written = config_plan_to_json(copy);
    ck_assert(json_equal(written, stored));
}

START_TEST(each_stored_key_lands_in_its_member)
{
    json_auto_t *stored = load("libvirt");
    AUTO_PLAN struct plan *plan = read_plan(stored);
    ck_assert_str_eq(plan->project.path, "/home/user/app");
    ck_assert_uint_eq(plan->cpus, 2);
    ck_assert_uint_eq(plan->memory, GIB);
    ck_assert_uint_eq(plan->disk, 5 * GIB);
    ck_assert_uint_eq(plan->idle_seconds, 90);
    ck_assert_str_eq(plan->images.items[0].arch, "x86_64");
    ck_assert_str_eq(plan->packages.items[0], "make");
    ck_assert_int_eq(plan->provision.items[0].mode, PROVISION_USER);
    ck_assert(!share_list_find(&plan->shares, "/home/user/lib")->writable);
    ck_assert(
        text_list_has(&share_list_find(&plan->shares, "/home/user/app")->readonly, "docs/api"));
    ck_assert_str_eq(plan->guest_only.items[0], "node_modules");
    ck_assert_str_eq(plan->worktrees, "/home/user/trees");
    ck_assert(plan->ports.forwarded);
    ck_assert_str_eq(plan->ports.bind, "0.0.0.0");
    ck_assert_uint_eq(plan_remapped_port(&plan->ports, 80), 8080);
    ck_assert(port_list_has(&plan->ports.ignore, 22));
    ck_assert_int_eq(plan->network.mode, POLICY_ALLOWLIST);
    ck_assert(text_list_has(&plan->network.rules, "git.test"));
    ck_assert(port_list_has(&plan->network.host_ports, 11434));
    ck_assert_int_eq(plan->minimum_isolation, ISOLATION_VM);
    ck_assert_str_eq(plan->box.image, "tools");
    ck_assert_str_eq(plan->pass_env.items[0], "TOKEN");
    ck_assert_int_eq(plan->registry_logins, LOGINS_OF_HOST);
    ck_assert(plan->forward_ssh_agent);
}

START_TEST(a_key_that_is_missing_or_of_another_type_is_damage)
{
    json_auto_t *whole = load("libvirt");
    for (const struct key *key = keys; key->name; key++) {
        if (!json_at(whole, key->name))
            continue;
        json_auto_t *stored = json_deep_copy(whole);
        replace(stored, key->name, json_real(0.5));
        assert_damaged(stored, key->name);
        replace(stored, key->name, NULL);
        if (key->always_stored)
            assert_damaged(stored, key->name);
    }
    assert_damaged(NULL, "project");
}

static const char *const wrong_values[][2] = {
    {"network.mode", "\"wide\""},
    {"network.hostPorts", "[70000]"},
    {"network.allow", "[1]"},
    {"ports.remap", "{\"http\": 80}"},
    {"ports.bind", "\"anywhere\""},
    {"memory", "-1"},
    {"provision", "[{\"mode\": \"root\", \"script\": \"x\"}]"},
    {"shares", "[{\"path\": \"/home/user/app\", \"writable\": true}]"},
    {"project", "{\"id\": \"0123456789ab\"}"},
};

START_TEST(a_value_that_no_yard_writes_is_damage)
{
    json_auto_t *stored = load("libvirt");
    replace(stored, wrong_values[_i][0], json_loads(wrong_values[_i][1], JSON_DECODE_ANY, NULL));
    assert_damaged(stored, wrong_values[_i][0]);
}

START_TEST(a_plan_whose_network_was_cut_off_stays_offline)
{
    json_auto_t *stored = load("libvirt");
    replace(stored, "network", json_pack("{ss ss}", "mode", "none", "reach", "none"));
    replace(stored, "ssh", NULL);
    AUTO_PLAN struct plan *plan = read_plan(stored);
    ck_assert_int_eq(plan->network.mode, POLICY_NONE);
    ck_assert_uint_eq(plan->network.host_ports.count, 0);
    ck_assert(!plan->forward_ssh_agent);
}

START_TEST(a_throwaway_plan_is_read_back_without_ports)
{
    json_auto_t *stored = load("libvirt");
    AUTO_PLAN struct plan *plan = read_plan(stored);
    AUTO_PLAN struct plan *throwaway = config_throwaway_plan(plan, false);
    json_auto_t *written = config_plan_to_json(throwaway);
    AUTO_PLAN struct plan *back = read_plan(written);
    ck_assert(!back->ports.forwarded);
    ck_assert(share_list_equal(&back->shares, &plan->shares));
}

TEST_GROUP(config_stored)
{
    ADD_TABLE(tests, a_stored_plan_is_written_back_whole, backends);
    tcase_add_test(tests, each_stored_key_lands_in_its_member);
    tcase_add_test(tests, a_key_that_is_missing_or_of_another_type_is_damage);
    ADD_TABLE(tests, a_value_that_no_yard_writes_is_damage, wrong_values);
    tcase_add_test(tests, a_plan_whose_network_was_cut_off_stays_offline);
    tcase_add_test(tests, a_throwaway_plan_is_read_back_without_ports);
}
