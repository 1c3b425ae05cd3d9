/* What a new yardd makes of what an earlier one left, on the fake backend. */
#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/boot/layer.h"
#include "daemon/job/vm_address.h"
#include "store/home.h"
#include "tests/unit/fake/daemon.h"

static struct error error;

static void run_vm(void)
{
    test_daemon_trust("network: {mode: allowlist, allow: [203.0.113.0/24]}\n");
    request_do("up", NULL);
}

static void let_vm_sleep(void)
{
    test_daemon_trust("idle: 1s\n");
    request_do("up", NULL);
    WAIT_UNTIL(status_is("state", "sleeping"));
}

static void begin_second_start(void)
{
    request_do("up", NULL);
    request_do("down", NULL);
    fake_hold_next(FAKE_START);
    request_begin("up", NULL);
    fake_await_held();
}

/* Caller frees. */
static char *stored_file(const char *name)
{
    const struct project project = test_daemon_project();
    return project_file(&project, name);
}

static void edit_stored(const char *name, const char *changes)
{
    AUTO_FREE char *path = stored_file(name);
    json_auto_t *record = json_load_file(path, 0, NULL);
    json_auto_t *more = json_loads(changes, 0, NULL);
    ck_assert_ptr_nonnull(record);
    if (more) {
        ck_assert_int_eq(json_object_update_recursive(record, more), 0);
        ck_assert_int_eq(json_dump_file(record, path, 0), 0);
    } else {
        ck_assert_int_eq(file_write(path, changes, 0600, &error), 0);
    }
}

static void await_settled(void)
{
    WAIT_UNTIL(!status_is("state", "starting") && !status_is("state", "stopping"));
}

START_TEST(a_running_vm_is_taken_over)
{
    test_daemon_live_and_die(run_vm);
    test_daemon_start();
    await_settled();
    ck_assert(status_is("reason", "taken over from an earlier yardd"));
    ck_assert(status_is("egress.state", "up"));
    ck_assert(fake_guest_firewall_has(test_daemon_vm_name(), "203.0.113.0/24"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 0);
    ck_assert_uint_eq(fake_calls(FAKE_STOP), 0);
}

START_TEST(a_vm_that_ended_meanwhile_starts_again)
{
    test_daemon_live_and_die(run_vm);
    AUTO_FREE char *marks = path_join(home_places()->state, "fake-running");
    ck_assert_int_eq(file_remove_tree(marks, &error), 0);
    test_daemon_start();
    await_settled();
    ck_assert(status_is("state", "running"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(a_sleeping_vm_sleeps_on)
{
    test_daemon_live_and_die(let_vm_sleep);
    test_daemon_start();
    ck_assert(status_is("state", "sleeping"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 0);
}

START_TEST(a_start_that_was_cut_off_is_undone)
{
    test_daemon_live_and_die(begin_second_start);
    ck_assert(fake_runs(test_daemon_vm_name()));
    test_daemon_start();
    await_settled();
    ck_assert(status_is("state", "stopped"));
    ck_assert(!fake_runs(test_daemon_vm_name()));
}

START_TEST(a_record_from_an_earlier_boot_means_stopped)
{
    test_daemon_live_and_die(run_vm);
    edit_stored("runtime.json", "{\"boot_id\": \"an earlier one\"}");
    test_daemon_start();
    await_settled();
    ck_assert(status_is("state", "stopped"));
}

START_TEST(a_builder_is_cleared_away)
{
    struct vm_address builder;
    vm_address_of_new_builder(&builder);
    ck_assert_int_eq(file_make_folders(builder.run_folder, 0700, &error), 0);
    test_daemon_start();
    ck_assert(!file_exists(builder.run_folder));
}

START_TEST(unreadable_grants_leave_the_vm_running_without_a_network)
{
    test_daemon_live_and_die(run_vm);
    AUTO_FREE char *grants = stored_file("grants.json");
    ck_assert_int_eq(file_write(grants, "{\"version\": 1, \"grants\": [7]}", 0600, &error), 0);
    test_daemon_start();
    await_settled();
    ck_assert(status_is("state", "running"));
    ck_assert(status_is("network_mode", "none"));
    request_fails("up", NULL, "grants.json is damaged");
}

static const struct {
    const char *changes, *complaint;
} unreadable_runtimes[] = {
    {"{\"version\": 2}", "runtime.json was written by a newer yard"},
    {"{\"facts\": {\"plan\": {\"backend\": \"future\"}}}", "runtime.json names the backend"},
    {"{\"version\": 1, \"facts\": {\"pl", "runtime.json is damaged"},
    {"", "runtime.json is damaged"},
    {"{\"boot_id\": null}", "runtime.json is damaged"},
    {"{\"facts\": null}", "runtime.json is damaged"},
    {"{\"facts\": {\"plan\": {\"cpus\": \"many\"}}}", "runtime.json is damaged"},
};

START_TEST(an_unreadable_runtime_record_stops_nothing)
{
    const char *complaint = unreadable_runtimes[_i].complaint;
    test_daemon_live_and_die(run_vm);
    edit_stored("runtime.json", unreadable_runtimes[_i].changes);
    AUTO_FREE char *path = stored_file("runtime.json");
    AUTO_FREE char *before = file_text(path);
    test_daemon_start();

    ck_assert(status_is("state", "failed"));
    ck_assert(status_has("reason", complaint));
    request_fails("up", NULL, complaint);
    request_fails("up", "{\"restart\": true}", complaint);
    request_fails("box", NULL, complaint);
    request_fails("snapshot", "{\"action\": \"save\", \"name\": \"one\"}", complaint);
    request_fails("image", "{\"action\": \"prune\"}", complaint);
    AUTO_FREE char *after = file_text(path);
    ck_assert_str_eq(after, before);
    ck_assert(file_exists(path) && fake_runs(test_daemon_vm_name()));
    ck_assert_uint_eq(fake_calls(FAKE_STOP), 0);

    request_do("down", NULL);
    ck_assert(fake_guest_disk_is_frozen(test_daemon_vm_name()));
    request_do("up", NULL);
}

START_TEST(a_record_that_is_put_back_later_does_not_read_as_stopped)
{
    test_daemon_live_and_die(run_vm);
    edit_stored("runtime.json", "{\"version\": 2}");
    test_daemon_start();
    edit_stored("runtime.json", "{\"version\": 1}");
    request_fails("up", NULL, "could not take it over");
    request_fails("snapshot", "{\"action\": \"save\", \"name\": \"one\"}",
                  "could not take it over");
    ck_assert_uint_eq(fake_calls(FAKE_STOP), 0);
}

START_TEST(a_newer_project_record_stops_nothing_and_stays)
{
    test_daemon_live_and_die(run_vm);
    edit_stored("project.json", "{\"version\": 2}");
    test_daemon_start();
    request_fails("up", NULL, "project.json was written by a newer yard");
    request_fails("init", NULL, "project.json was written by a newer yard");
    request_fails("rm", NULL, "project.json was written by a newer yard");
    ck_assert(fake_runs(test_daemon_vm_name()));
    AUTO_FREE char *path = stored_file("project.json");
    json_auto_t *record = json_load_file(path, 0, NULL);
    ck_assert_uint_eq(json_count(record, "version"), 2);
}

START_TEST(a_damaged_project_record_is_made_up_for_by_its_spare)
{
    test_daemon_live_and_die(run_vm);
    edit_stored("project.json", "{\"ver");
    test_daemon_start();
    await_settled();
    ck_assert(status_is("state", "running"));
}

START_TEST(a_newer_layer_memo_is_refused_and_stays)
{
    test_daemon_live_and_die(run_vm);
    AUTO_FREE char *path = stored_file("layer.json");
    ck_assert_int_eq(file_write(path, "{\"version\": 2}", 0600, &error), 0);
    AUTO_PLAN struct plan *plan = plan_new();
    const struct job job = {.project = test_daemon_project(), .plan = plan};
    struct boot_assets assets = {0};
    boot_assets_stack(&assets, path);
    ck_assert_int_eq(layer_apply(&job, &assets, &error), LAYER_FAILED);
    assert_has(error.message, "layer.json was written by a newer yard");
    ck_assert(file_exists(path));
    boot_assets_free(&assets);
}

START_TEST(a_newer_record_of_git_settings_is_refused)
{
    test_daemon_start();
    run_vm();
    request_do("down", NULL);
    edit_stored("git-accepted.json", "{\"version\": 2}");
    request_fails("up", NULL, "git-accepted.json was written by a newer yard");
    ck_assert(status_has("warnings", "git-accepted.json was written by a newer yard"));
}

START_TEST(a_newer_egress_log_is_refused)
{
    test_daemon_live_and_die(run_vm);
    AUTO_FREE char *path = stored_file("net.json");
    ck_assert_int_eq(file_write(path, "{\"version\": 2}", 0600, &error), 0);
    test_daemon_start();
    request_fails("net", NULL, "net.json was written by a newer yard");
}

TEST_GROUP(recovery)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, test_daemon_set_up, test_daemon_tear_down);
    tcase_add_test(tests, a_running_vm_is_taken_over);
    tcase_add_test(tests, a_vm_that_ended_meanwhile_starts_again);
    tcase_add_test(tests, a_sleeping_vm_sleeps_on);
    tcase_add_test(tests, a_start_that_was_cut_off_is_undone);
    tcase_add_test(tests, a_record_from_an_earlier_boot_means_stopped);
    tcase_add_test(tests, a_builder_is_cleared_away);
    tcase_add_test(tests, unreadable_grants_leave_the_vm_running_without_a_network);
    ADD_TABLE(tests, an_unreadable_runtime_record_stops_nothing, unreadable_runtimes);
    tcase_add_test(tests, a_record_that_is_put_back_later_does_not_read_as_stopped);
    tcase_add_test(tests, a_newer_project_record_stops_nothing_and_stays);
    tcase_add_test(tests, a_damaged_project_record_is_made_up_for_by_its_spare);
    tcase_add_test(tests, a_newer_layer_memo_is_refused_and_stays);
    tcase_add_test(tests, a_newer_record_of_git_settings_is_refused);
    tcase_add_test(tests, a_newer_egress_log_is_refused);
}
