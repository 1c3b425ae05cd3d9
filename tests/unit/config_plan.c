/* Plans made from real files, and what they mean for trust, restarts and backends. */
#include <stdlib.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "config/config.h"
#include "config/trust.h"
#include "store/home.h"
#include "tests/unit/suites.h"

static char *scratch;
static struct project project;
static char *variables[2];
static const struct task task = {.cancel_fd = -1, .environment = variables};
static struct error error;

static void write_file(const char *relative, const char *text)
{
    AUTO_FREE char *path = path_join(scratch, relative);
    AUTO_FREE char *folder = path_parent(path);
    ck_assert_int_eq(file_make_folders(folder, 0700, &error), 0);
    ck_assert_int_eq(file_write(path, text, 0600, &error), 0);
}

static void set_up(void)
{
    static const char *const backends[] = {"first", "second", NULL};
    char pattern[] = "/tmp/yard-unit-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(pattern));
    scratch = realpath(pattern, NULL);
    AUTO_FREE char *home = path_join(scratch, "home");
    setenv("YARD_HOME", home, 1);
    ck_assert_msg(home_open(&error) == 0, "%s", error.message);
    config_know_backends(backends, NULL);
    write_file("app/.git/hooks/pre-commit.sample", "");
    write_file("lib/README", "");
    AUTO_FREE char *path = path_join(scratch, "app");
    text_store(project.path, sizeof(project.path), path);
}

static void tear_down(void)
{
    file_remove_tree(scratch, &error);
    free(scratch);
}

static struct plan *make_plan(const char *config, bool approved)
{
    const struct trusted trusted = {.text = (char *)config, .approved = approved};
    struct plan *plan = config_plan(&project, &trusted, &task, &error);
    ck_assert_msg(plan, "%s", error.message);
    return plan;
}

/* Joins the items with "|". */
static void assert_list(const struct text_list *list, const char *expected)
{
    AUTO_BUFFER struct buffer joined = {0};
    for (size_t i = 0; i < list->count; i++)
        buffer_printf(&joined, "%s%s", i ? "|" : "", list->items[i]);
    ck_assert_str_eq(buffer_text(&joined), expected);
}

#define ZEROS "0000000000000000"
#define IMAGE(name)                                                                                \
    "{location: " name ", arch: x86_64, digest: \"sha256:" ZEROS ZEROS ZEROS ZEROS "\"}"

START_TEST(no_config_gives_the_safe_defaults)
{
    AUTO_PLAN struct plan *plan = make_plan(NULL, false);
    ck_assert_str_eq(plan->backend, "first");
    ck_assert_int_eq(plan->network.mode, POLICY_PUBLIC);
    ck_assert_str_eq(plan->ports.bind, "127.0.0.1");
    ck_assert_int_eq(plan->registry_logins, LOGINS_OF_PROJECT);
    ck_assert(!plan->forward_ssh_agent);
    ck_assert_uint_eq(plan->idle_seconds, 15 * 60);
    ck_assert_uint_eq(plan->disk, 100 * GIB);
    ck_assert_uint_eq(plan->shares.count, 1);
    assert_list(&plan->shares.items[0].readonly, ".git/hooks");
}

START_TEST(the_users_file_the_projects_and_the_variables_merge)
{
    write_file("home/config.yaml",
               "memory: 2GiB\ndisk: 2GiB\nidle: 1m\npackages: [make]\nbox: {image: a}\n"
               "ports: {remap: {80: 81, 90: 91}}\nnetwork: {sets: {work: [a.test]}}\n"
               "images: [" IMAGE("users.tar") "]");
    variables[0] = (char *)"YARD_MEMORY=512MiB";
    AUTO_PLAN struct plan *plan = make_plan(
        "memory: 1GiB\ndisk: 3GiB\npackages: [gcc]\nbox: {containerfile: b}\n"
        "ports: {remap: {80: 82}}\nnetwork: {sets: {work: [b.test]}, allow: [\"@work\"]}\n"
        "images: [" IMAGE("own.tar") "]",
        true);
    ck_assert_uint_eq(plan->memory, 512 * MIB);
    ck_assert_uint_eq(plan->disk, 3 * GIB);
    ck_assert_uint_eq(plan->idle_seconds, 60);
    assert_list(&plan->packages, "make|gcc");
    ck_assert_ptr_null(plan->box.image);
    ck_assert_str_eq(plan->box.containerfile, "b");
    ck_assert_uint_eq(plan_remapped_port(&plan->ports, 80), 82);
    ck_assert_uint_eq(plan_remapped_port(&plan->ports, 90), 91);
    assert_list(&plan->network.rules, "a.test|b.test");
    ck_assert_str_eq(path_below(scratch, plan->images.items[0].location), "app/own.tar");
    ck_assert_str_eq(path_below(scratch, plan->images.items[1].location), "home/users.tar");
}

START_TEST(a_wrong_variable_is_named)
{
    variables[0] = (char *)"YARD_ACCEL=fast";
    ck_assert_ptr_null(config_baseline(&task, &error));
    ck_assert_str_eq(error.message, "YARD_ACCEL: \"fast\" is not one of auto, kvm, tcg");
}

START_TEST(no_project_lifts_what_the_user_enforces)
{
    write_file("home/config.yaml",
               "enforce: {network: {mode: allowlist}, isolation: {minimum: vm}}");
    AUTO_PLAN struct plan *plan =
        make_plan("{network: {mode: open}, isolation: {minimum: emulated}}", true);
    ck_assert_int_eq(plan->network.mode, POLICY_ALLOWLIST);
    ck_assert_int_eq(plan->minimum_isolation, ISOLATION_VM);
    assert_list(&plan->notices, "network.mode is allowlist, because your config.yaml enforces it");
}

START_TEST(rules_that_nobody_approved_are_kept_apart)
{
    write_file("home/config.yaml", "network: {allow: [users.test]}");
    AUTO_PLAN struct plan *plan = make_plan("network: {allow: [own.test]}", false);
    assert_list(&plan->network.rules, "users.test");
    assert_list(&plan->network.public_rules, "own.test");
}

START_TEST(a_run_with_an_overlay_can_write_no_share)
{
    AUTO_PLAN struct plan *plan =
        make_plan("{mounts: [{location: ../lib}], worktrees: ../trees}", true);
    AUTO_PLAN struct plan *run = config_throwaway_plan(plan, true);
    ck_assert_msg(run->shares.count == 2, "the worktrees folder does not exist, and is left out");
    const struct share *app = &run->shares.items[0], *lib = &run->shares.items[1];
    ck_assert(!app->writable && app->overlay);
    ck_assert(!lib->writable && !lib->overlay);
    ck_assert_uint_eq(run->idle_seconds, 0);
}

static const struct {
    const char *user, *config;
    bool harmless;
    const char *widenings;
} first_configs[] = {
    {"", "{cpus: 1, packages: [make], provision: [{script: x}], share: {readonly: [.git]}}", true,
     ""},
    {"", "network: {mode: allowlist, allow: [a.test, 203.0.113.0/24]}", true,
     "the VM can connect to a.test|the VM can connect to 203.0.113.0/24"},
    {"network: {mode: allowlist}", "network: {mode: none}", true, ""},
    {"network: {mode: allowlist}", "network: {mode: public}", false,
     "the VM can reach the whole internet"},
    {"network: {mode: allowlist}", "network: {allow: [a.test]}", false,
     "the VM can connect to a.test"},
    /* The user's file alone makes no plan here, and what it enforces must count all the same. */
    {"{memory: 8TiB, enforce: {network: {mode: allowlist}}}",
     "{memory: 512MiB, network: {allow: [a.test]}}", false, NULL},
    {"", "network: {mode: open}", false,
     "the VM can reach the whole internet and your private networks"},
    {"", "network: {allow: [10.0.0.0/8]}", false, "the VM can connect to 10.0.0.0/8"},
    {"", "network: {mode: none, hostPorts: [22]}", false,
     "the VM can reach port 22 on your host's loopback"},
    {"", "network: {sets: {own: [a.test]}}", false, ""},
    {"", "share: {hooks: writable}", false, "the VM can write .git/hooks, which was read-only"},
    {"", "passEnv: [TOKEN]", false, "the box gets your variable TOKEN"},
    {"", "ports: {remap: {80: 81}}", false, ""},
    {"", "ports: {bind: 0.0.0.0}", false, "other machines may reach the VM's ports"},
    {"", "registryLogins: host", false, "clients send your registry logins into the VM"},
    {"", "ssh: {forwardAgent: true}", false, "the VM can sign with the keys in your SSH agent"},
    {"ssh: {forwardAgent: true}", "ssh: {forwardAgent: false}", false, ""},
    {"", "lima: {template: \"template:a\"}", false, "Lima makes the VM from template:a"},
    {"", "images: [" IMAGE("/a.tar") "]", false, "the host fetches /a.tar, and the VM runs it"},
    {"", "backend: second", false, ""},
    {"", "isolation: {minimum: vm}", true, ""},
    {"isolation: {minimum: vm}", "isolation: {minimum: emulated}", false,
     "the VM may run under emulation, which is no security boundary"},
};

START_TEST(only_what_cannot_widen_is_trusted_unasked)
{
    write_file("home/config.yaml", first_configs[_i].user);
    write_file("app/yard.yaml", first_configs[_i].config);
    AUTO_TRUST struct trust trust = {0};
    ck_assert_int_eq(trust_read(&project, &task, &trust, &error), 0);
    ck_assert_msg(!trust.proposal_broken, "%s", trust.proposal_error.message);
    ck_assert_int_eq(trust.harmless, first_configs[_i].harmless);
    if (first_configs[_i].widenings)
        assert_list(&trust.widenings, first_configs[_i].widenings);
}

static const char *const damaged_copies[] = {
    "{\"version\": 1}",
    "{\"version\": 1, \"text\": 5, \"git_folder\": null, \"approved\": true}",
    "{\"version\": 1, \"text\": \"\", \"git_folder\": null, \"approved\": \"yes\"}",
};

START_TEST(a_damaged_trusted_copy_is_not_read_as_no_config)
{
    text_store(project.id, sizeof(project.id), "0123456789ab");
    write_file("home/projects/0123456789ab/trusted.json", damaged_copies[_i]);
    AUTO_TRUST struct trust trust = {0};
    ck_assert_int_eq(trust_read(&project, &task, &trust, &error), -1);
    assert_has(error.message, "trusted.json is damaged");
}

static const struct {
    const char *config;
    unsigned capabilities;
    const char *reason;
} changes[] = {
    {"{idle: 1m, passEnv: [A], ports: {ignore: [22]}, box: {image: a}}", 0, NULL},
    {"disk: 2GiB", 0, "disk"},
    {"mounts: [{location: ../lib}]", 0, "shares"},
    {"share: {hooks: writable}", 0, "shares"},
    {"share: {guestOnly: [out]}", 0, "share.guestOnly"},
    {"ssh: {forwardAgent: true}", 0, "ssh"},
    {"network: {mode: none}", CAPABILITY_HOST_EGRESS, NULL},
    {"network: {mode: none}", CAPABILITY_FIREWALL, "network"},
};

START_TEST(a_change_that_needs_a_restart_is_named)
{
    AUTO_PLAN struct plan *running = make_plan(NULL, true);
    AUTO_PLAN struct plan *wanted = make_plan(changes[_i].config, true);
    ck_assert_pstr_eq(config_restart_reason(running, wanted, changes[_i].capabilities),
                      changes[_i].reason);
}

static const struct {
    const char *config, *variable, *key;
    enum capability capability;
} demands[] = {
    {"", NULL, NULL},
    {"{network: {mode: open, allow: []}, idle: never, ports: {}, share: {hooks: writable}}", NULL,
     NULL},
    {"network: {mode: public}", NULL, "network.mode", CAPABILITY_FIREWALL},
    {"share: {hide: [.env]}", NULL, "share.hide", CAPABILITY_SHARE_FILTER},
    {"share: {git: guarded}", NULL, "share.git", CAPABILITY_SHARE_FILTER},
    {"share: {hooks: readonly}", NULL, "share.hooks", CAPABILITY_GUARDED_FOLDERS},
    {"ports: {ignore: [22]}", NULL, "ports", CAPABILITY_AGENT},
    {"", "YARD_ACCEL=tcg", "YARD_ACCEL", CAPABILITY_AGENT},
};

START_TEST(only_what_was_asked_for_is_demanded_of_a_backend)
{
    variables[0] = (char *)demands[_i].variable;
    AUTO_PLAN struct plan *plan = make_plan(demands[_i].config, true);
    struct config_demand demand = {0};
    ck_assert_int_eq(config_unmet_demand(plan, CAPABILITY_NONE, &demand), demands[_i].key != NULL);
    ck_assert_pstr_eq(demand.key, demands[_i].key);
    ck_assert_int_eq(demand.capability, demands[_i].capability);
    ck_assert(!config_unmet_demand(plan, demands[_i].capability, &demand));
}

TEST_GROUP(config_plan)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, no_config_gives_the_safe_defaults);
    tcase_add_test(tests, the_users_file_the_projects_and_the_variables_merge);
    tcase_add_test(tests, a_wrong_variable_is_named);
    tcase_add_test(tests, no_project_lifts_what_the_user_enforces);
    tcase_add_test(tests, rules_that_nobody_approved_are_kept_apart);
    tcase_add_test(tests, a_run_with_an_overlay_can_write_no_share);
    ADD_TABLE(tests, only_what_cannot_widen_is_trusted_unasked, first_configs);
    ADD_TABLE(tests, a_damaged_trusted_copy_is_not_read_as_no_config, damaged_copies);
    ADD_TABLE(tests, a_change_that_needs_a_restart_is_named, changes);
    ADD_TABLE(tests, only_what_was_asked_for_is_demanded_of_a_backend, demands);
}
