/* Saves that cannot quiesce the data disk, and podman's storage off it, on the fake backend. */
#include <string.h>

#include "tests/unit/fake/daemon.h"
#include "tests/unit/fake/disk.h"

#define SAVE "{\"action\": \"save\", \"name\": \"one\"}"
#define UNQUIET "the snapshot was not saved, because the data disk could not be quiesced"

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

static void start_with_disk(void)
{
    request_do("up", NULL);
    test_daemon_make_data_disk();
}

static bool is_frozen(void)
{
    return fake_guest_disk_is_frozen(test_daemon_vm_name());
}

static size_t count_snapshots(void)
{
    json_auto_t *listed = request_result("snapshot", "{\"action\": \"ls\"}");
    return json_array_size(json_at(listed, "snapshots"));
}

static int save_up_to_the_switch(void)
{
    fake_hold_next(FAKE_SWITCH_DISK);
    const int save = request_begin("snapshot", SAVE);
    fake_await_held();
    return save;
}

static void assert_not_saved(int save, const char *cause)
{
    AUTO_FREE char *message = request_end_failing(save);
    assert_has(message, UNQUIET);
    assert_has(message, cause);
    ck_assert_uint_eq(count_snapshots(), 0);
}

static const bool first_agent[] = {false, true};

START_TEST(the_disk_is_frozen_during_the_switch_and_no_longer)
{
    start_with_disk();
    fake_disk.has_first_agent = first_agent[_i];
    const int save = save_up_to_the_switch();
    ck_assert(is_frozen());
    fake_release();
    json_decref(request_end(save));
    ck_assert(!is_frozen());
    ck_assert_uint_eq(count_snapshots(), 1);
}

START_TEST(podman_is_made_to_store_its_containers_states_before_the_switch)
{
    start_with_disk();
    const unsigned lists = fake_guests_container_lists();
    const int save = save_up_to_the_switch();
    ck_assert_uint_gt(fake_guests_container_lists(), lists);
    fake_release();
    json_decref(request_end(save));
}

START_TEST(a_freeze_that_fails_saves_nothing)
{
    start_with_disk();
    fake_disk.freeze_fails = true;
    assert_not_saved(request_begin("snapshot", SAVE), "the disk is restless");
    ck_assert_uint_eq(fake_calls(FAKE_SWITCH_DISK), 0);
    ck_assert_uint_eq(fake_disk.thaws, 0);

    fake_disk.freeze_fails = false;
    request_do("snapshot", SAVE);
    ck_assert_uint_eq(count_snapshots(), 1);
}

START_TEST(a_freeze_that_runs_out_thaws_and_saves_nothing)
{
    start_with_disk();
    fake_disk.limit_ms = 1000;
    const int save = save_up_to_the_switch();
    WAIT_UNTIL(fake_disk.thaws == 1);
    fake_release();
    assert_not_saved(save, "thawed by itself");
}

START_TEST(a_lost_channel_thaws_and_saves_nothing)
{
    start_with_disk();
    const int save = save_up_to_the_switch();
    fake_guest_drop_channel(test_daemon_vm_name());
    WAIT_UNTIL(!is_frozen());
    fake_release();
    assert_not_saved(save, "closed the connection");
}

START_TEST(a_freeze_that_takes_hold_after_the_save_has_failed_thaws)
{
    start_with_disk();
    fake_disk.freeze_waits = true;
    const int save = request_begin("snapshot", SAVE);
    WAIT_UNTIL(fake_disk.freezes == 1);
    fake_guest_drop_channel(test_daemon_vm_name());
    assert_not_saved(save, "closed the connection");
    fake_disk.freeze_waits = false;
    WAIT_UNTIL(fake_disk.thaws == 1);
    ck_assert(!is_frozen());
}

START_TEST(a_start_without_proof_of_the_storage_fails)
{
    fake_disk.storage_is_unproven = true;
    request_fails("up", NULL, "podman does not say where its storage is");
    ck_assert(status_is("state", "failed"));
    fake_disk.storage_is_unproven = false;
    request_do("up", NULL);
}

START_TEST(up_fails_on_a_running_vm_with_its_storage_elsewhere_and_leaves_it_running)
{
    request_do("up", NULL);
    fake_disk.storage_is_elsewhere = true;
    request_fails("up", NULL, "the storage is elsewhere");
    ck_assert(fake_runs(test_daemon_vm_name()));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(up_passes_on_a_running_vm_whose_agent_cannot_tell)
{
    request_do("up", NULL);
    fake_disk.has_first_agent = true;
    request_do("up", NULL);
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

TEST_GROUP(data_safety)
{
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_set_tags(tests, "threads");
    tcase_add_test(tests, podman_is_made_to_store_its_containers_states_before_the_switch);
    ADD_TABLE(tests, the_disk_is_frozen_during_the_switch_and_no_longer, first_agent);
    tcase_add_test(tests, a_freeze_that_fails_saves_nothing);
    tcase_add_test(tests, a_freeze_that_runs_out_thaws_and_saves_nothing);
    tcase_add_test(tests, a_lost_channel_thaws_and_saves_nothing);
    tcase_add_test(tests, a_freeze_that_takes_hold_after_the_save_has_failed_thaws);
    tcase_add_test(tests, a_start_without_proof_of_the_storage_fails);
    tcase_add_test(tests,
                   up_fails_on_a_running_vm_with_its_storage_elsewhere_and_leaves_it_running);
    tcase_add_test(tests, up_passes_on_a_running_vm_whose_agent_cannot_tell);
}
