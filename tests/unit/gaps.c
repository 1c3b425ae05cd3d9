/* Protections that the config asks for and that are not in force, on the fake backend. */
#include <string.h>

#include "common/os/file.h"
#include "common/text.h"
#include "config/keys.h"
#include "tests/unit/fake/daemon.h"

#define STRICT "{\"strict\": true}"
#define GUARDED "share: {readonly: [ci]}"

static struct error error;

static void set_up(void)
{
    test_daemon_set_up();
    AUTO_FREE char *library = test_daemon_path("library");
    ck_assert_int_eq(file_make_folders(library, 0700, &error), 0);
    test_daemon_start();
    request_do("secret", "{\"action\": \"set\", \"name\": \"KEY\", \"hosts\": [\"a.test\"], "
                         "\"value\": \"any-value\"}");
}

static void start_with(const char *config)
{
    test_daemon_trust(config);
    request_do("up", NULL);
}

static void restart(void)
{
    request_do("up", "{\"restart\": true}");
}

static void write_user_config(const char *text)
{
    AUTO_FREE char *path = test_daemon_path("home/config.yaml");
    ck_assert_int_eq(file_write(path, text, 0600, &error), 0);
}

static json_t *gaps_from(const char *operation, const char *fields)
{
    json_auto_t *result = request_result(operation, fields);
    ck_assert(json_is_array(json_at(result, "not_in_force")));
    return json_incref(json_at(result, "not_in_force"));
}

static void assert_no_gap(const char *operation, const char *fields)
{
    json_auto_t *gaps = gaps_from(operation, fields);
    ck_assert_msg(!json_array_size(gaps), "%s", json_text(json_array_get(gaps, 0), "text"));
}

static void assert_one_gap(const char *operation, const char *fields, const char *key,
                           const char *effect, const char *fix)
{
    json_auto_t *gaps = gaps_from(operation, fields);
    ck_assert_uint_eq(json_array_size(gaps), 1);
    const json_t *gap = json_array_get(gaps, 0);
    ck_assert_str_eq(json_text(gap, "key"), key);
    assert_has(json_text(gap, "text"), effect);
    assert_has(json_text(gap, "text"), fix);
}

static const struct tightening {
    const char *key, *before, *after, *effect;
    bool needs_restart;
} tightenings[] = {
    {"network.mode", "", "network: {mode: none}", "reach the whole internet"},
    {"network.mode", "network: {mode: open}", "", "your private networks"},
    {"network.allow", "network: {mode: allowlist, allow: [a.test, b.test]}",
     "network: {mode: allowlist, allow: [a.test]}", "connect to b.test;"},
    {"network.allow", "network: {mode: allowlist, allow: ['a.test:1-100']}",
     "network: {mode: allowlist, allow: ['a.test:1-49,51-100']}", "connect to a.test:1-100;"},
    {"network.allow", "network: {mode: allowlist, allow: ['*.a.test']}",
     "network: {mode: allowlist, allow: [www.a.test]}", "connect to *.a.test;"},
    {"network.allow", "network: {allow: [10.1.0.0/16]}", "network: {allow: [10.1.2.0/24]}",
     "connect to 10.1.0.0/16;"},
    {"network.allow", "network: {mode: allowlist, allow: ['@own'], sets: {own: [a.test, b.test]}}",
     "network: {mode: allowlist, allow: ['@own'], sets: {own: [b.test]}}", "connect to a.test;"},
    {"network.hostPorts", "network: {hostPorts: [5432, 6379]}", "network: {hostPorts: [6379]}",
     "on port 5432;"},
    {"network.http", "", "network: {http: [{host: a.test, methods: [GET]}]}",
     "ask a.test for anything;"},
    {"network.http", "network: {http: [{host: a.test}]}",
     "network: {http: [{host: a.test, paths: [/a]}]}",
     "requests of {host: a.test, methods: [*], paths: [/**]};"},
    {"network.unlisted", "network: {mode: allowlist, unlisted: ask}", "network: {mode: allowlist}",
     "ask you for other hosts;"},
    {"secrets", "secrets: [KEY]", "", "your secret KEY;"},
    {"passEnv", "passEnv: [TOKEN]", "", "your variable TOKEN;"},
    {"mounts", "mounts: [{location: ../library}]", "", "the VM can read /", true},
    {"mounts", "mounts: [{location: ../library, writable: true}]",
     "mounts: [{location: ../library}]", "the VM can write /", true},
    {"worktrees", "worktrees: ../trees", "", "/trees;", true},
    {"share.readonly", "", GUARDED, "/app/ci;", true},
    {"share.readonly", "", "share: {readonly: [.git]}", "/app/.git;", true},
    {"share.readonly", "", "share: {readonly: [.]}", "/app;", true},
    {"share.readonly", "", "share: {readonly: ['*.lock']}", "write what matches *.lock;", true},
    {"share.hide", "", "share: {hide: [.env]}", "read what matches .env;", true},
    {"share.hide", "share: {hide: [a*, '!ab']}", "share: {hide: [a*]}", "what matches ab;", true},
    {"share.hide", "share: {hide: [a*, '!ab']}", "share: {hide: ['!ab', a*]}", "matches ab;", true},
    {"share.git", "", "share: {git: guarded}", "run a program;", true},
    {"share.git", "share: {git: guarded}", "share: {git: readonly}", "can commit", true},
    {"share.hooks", "share: {hooks: writable}", "", "/app/.git/hooks;", true},
    {"share.guestOnly", "", "share: {guestOnly: [cache]}", "the host's own cache;", true},
    {"ports.bind", "ports: {bind: 0.0.0.0}", "", "other machines"},
    {"ports.ignore", "", "ports: {ignore: [9229]}", "port 9229;"},
    {"registryLogins", "registryLogins: host", "", "your registry logins"},
    {"ssh.forwardAgent", "ssh: {forwardAgent: true}", "", "your SSH agent"},
    {"isolation.minimum", "", "isolation: {minimum: vm}", "emulation", true},
};

START_TEST(a_tightening_is_reported_until_it_is_in_force)
{
    const struct tightening *row = &tightenings[_i];
    start_with(row->before);
    assert_no_gap("status", NULL);

    test_daemon_write_config(row->after);
    const char *fix =
        row->needs_restart ? "`yard trust` and then `yard restart`" : "`yard trust` applies";
    assert_one_gap("status", NULL, row->key, row->effect, fix);
    assert_one_gap("up", NULL, row->key, row->effect, fix);

    test_daemon_trust(row->after);
    if (row->needs_restart) {
        assert_one_gap("status", NULL, row->key, row->effect, "; `yard restart` applies");
        assert_one_gap("up", NULL, row->key, row->effect, "; `yard restart` applies");
        request_do("down", NULL);
    }
    assert_no_gap("status", NULL);
}

START_TEST(the_opposite_edit_is_no_gap)
{
    const struct tightening *row = &tightenings[_i];
    test_daemon_trust(row->after);
    test_daemon_write_config(row->before);
    assert_no_gap("status", NULL);
}

static bool is_tested(const struct key *key)
{
    for (size_t i = 0; i < COUNT_OF(tightenings); i++)
        if (text_equal(tightenings[i].key, key->name))
            return true;
    return false;
}

/* These choose what the VM is, or where a port goes. Neither gives it more of the host. */
static bool protects_nothing(const struct key *key)
{
    return text_starts(key->name, "lima.") || text_equal(key->name, "images") ||
           text_equal(key->name, "ports.remap");
}

START_TEST(every_key_that_can_widen_is_watched_and_tested)
{
    for (const struct key *key = keys; key->name; key++) {
        ck_assert_msg(!key->protection.excess || is_tested(key), "%s has no test here", key->name);
        if (!key_is_in_files(key) || key_is_section(key) || key->trust == TRUST_HARMLESS)
            continue;
        if (key->source == SOURCE_USER_FILE)
            continue;
        /* daemon/policy/gaps.c compares backends itself, since config/ knows only their names. */
        if (protects_nothing(key) || text_equal(key->name, "backend"))
            continue;
        ck_assert_msg(key->protection.excess || key->protection.shown_by, "%s has no .protection",
                      key->name);
    }
}

static const char *const harmless_edits[][2] = {
    {"network: {mode: allowlist, allow: [a.test]}",
     "# Ours.\nnetwork: {mode: allowlist, allow: [A.test.]}"},
    {"network: {mode: allowlist, allow: [www.a.test]}",
     "network: {mode: allowlist, allow: ['*.a.test']}"},
    {"network: {mode: allowlist, allow: [a.test]}", "network: {mode: public}"},
    {"share: {readonly: [ci]}", "share: {readonly: [ci, ci/jobs]}"},
    {"", "{idle: 1h, packages: [make], disk: 200GiB}"},
};

START_TEST(an_edit_that_forbids_nothing_is_no_gap)
{
    start_with(harmless_edits[_i][0]);
    test_daemon_write_config(harmless_edits[_i][1]);
    assert_no_gap("status", NULL);
    assert_no_gap("up", STRICT);
}

START_TEST(an_edit_that_also_widens_is_reported_and_not_obeyed)
{
    start_with("");
    test_daemon_write_config(GUARDED "\nnetwork: {mode: open}");
    assert_one_gap("box", NULL, "share.readonly", "/app/ci", "`yard trust`");
    ck_assert(status_is("network_mode", "public"));
}

START_TEST(a_file_with_a_mistake_is_a_gap)
{
    start_with("");
    test_daemon_write_config("share: {readonyl: [ci]}");
    assert_one_gap("status", NULL, "", "yard.yaml is not in force", "correct it");
    assert_one_gap("box", NULL, "", "yard.yaml is not in force", "correct it");
}

START_TEST(a_first_config_needs_no_trust_but_a_restart)
{
    request_do("up", NULL);
    test_daemon_write_config(GUARDED);
    assert_one_gap("status", NULL, "share.readonly", "/app/ci", "; `yard restart` applies");
    assert_one_gap("box", NULL, "share.readonly", "/app/ci", "; `yard restart` applies");
    restart();
    assert_no_gap("box", STRICT);
}

START_TEST(a_limit_in_the_users_config_is_a_gap_until_a_request_applies_it)
{
    start_with("");
    write_user_config("enforce: {network: {mode: none}}");
    assert_one_gap("status", NULL, "network.mode", "the whole internet", "`yard up` applies");
    ck_assert(status_is("network_mode", "public"));
    assert_no_gap("up", STRICT);
    ck_assert(status_is("network_mode", "none"));
}

START_TEST(what_the_running_vm_never_got_is_no_gap)
{
    start_with(GUARDED);
    test_daemon_trust("");
    test_daemon_write_config(GUARDED);
    assert_no_gap("status", NULL);
    /* A restart would lose it, though. */
    request_fails("up", "{\"restart\": true, \"strict\": true}", "share.readonly is not in force");
    ck_assert_uint_eq(fake_calls(FAKE_STOP), 0);
}

static const char *const strict_operations[] = {"up", "box", "run"};

START_TEST(a_strict_request_starts_nothing_that_is_weaker)
{
    test_daemon_trust("");
    test_daemon_write_config("network: {mode: none}");
    request_fails(strict_operations[_i], STRICT, "network.mode is not in force");
    ck_assert_uint_eq(fake_calls(FAKE_START), 0);
    test_daemon_trust("network: {mode: none}");
    assert_no_gap(strict_operations[_i], STRICT);
}

START_TEST(a_strict_request_does_not_enter_a_vm_that_started_weaker_meanwhile)
{
    test_daemon_trust("");
    fake_hold_next(FAKE_START);
    const int up = request_begin("up", NULL);
    fake_await_held();
    test_daemon_trust(GUARDED);
    const int box = request_begin("box", STRICT);
    fake_release();
    json_decref(request_end(up));
    AUTO_FREE char *message = request_end_failing(box);
    assert_has(message, "share.readonly is not in force");
}

START_TEST(a_run_is_judged_by_what_its_own_vm_gets)
{
    start_with("");
    test_daemon_trust(GUARDED);
    assert_no_gap("run", "{\"write\": true}");

    test_daemon_write_config("share: {readonly: [ci, docs]}\nnetwork: {mode: none}");
    assert_no_gap("run", "{\"network\": \"none\"}");
    assert_one_gap("run", NULL, "network.mode", "the whole internet", "`yard trust` applies");
    assert_one_gap("run", "{\"network\": \"none\", \"write\": true}", "share.readonly", "/app/docs",
                   "`yard trust` applies");
}

START_TEST(status_warns_of_gaps_and_of_other_settings_that_wait)
{
    start_with("");
    test_daemon_trust("disk: 200GiB");
    ck_assert(status_has("warnings", "still has its old `disk`"));
    test_daemon_trust(GUARDED);
    ck_assert(status_has("warnings", "share.readonly is not in force"));
}

TEST_GROUP(gaps)
{
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    ADD_TABLE(tests, a_tightening_is_reported_until_it_is_in_force, tightenings);
    ADD_TABLE(tests, the_opposite_edit_is_no_gap, tightenings);
    tcase_add_test(tests, every_key_that_can_widen_is_watched_and_tested);
    ADD_TABLE(tests, an_edit_that_forbids_nothing_is_no_gap, harmless_edits);
    tcase_add_test(tests, an_edit_that_also_widens_is_reported_and_not_obeyed);
    tcase_add_test(tests, a_file_with_a_mistake_is_a_gap);
    tcase_add_test(tests, a_first_config_needs_no_trust_but_a_restart);
    tcase_add_test(tests, a_limit_in_the_users_config_is_a_gap_until_a_request_applies_it);
    tcase_add_test(tests, what_the_running_vm_never_got_is_no_gap);
    ADD_TABLE(tests, a_strict_request_starts_nothing_that_is_weaker, strict_operations);
    tcase_add_test(tests, a_strict_request_does_not_enter_a_vm_that_started_weaker_meanwhile);
    tcase_add_test(tests, a_run_is_judged_by_what_its_own_vm_gets);
    tcase_add_test(tests, status_warns_of_gaps_and_of_other_settings_that_wait);
}
