/* Starts, stops, cancellations, crashes and sleep, on the fake backend. */
#include <string.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/text.h"
#include "tests/unit/fake/daemon.h"

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

static bool vm_runs(void)
{
    return fake_runs(test_daemon_vm_name());
}

static bool has_socket(void)
{
    const struct project project = test_daemon_project();
    AUTO_FREE char *socket = project_socket(&project);
    return file_exists(socket);
}

static int connect_to_engine(void)
{
    const struct project project = test_daemon_project();
    AUTO_FREE char *socket = project_socket(&project);
    const int connection = io_connect(socket, IO_BLOCKING);
    ck_assert_int_ge(connection, 0);
    return connection;
}

static int begin_held(const char *operation, const char *fields, enum fake_call call)
{
    fake_hold_next(call);
    const int connection = request_begin(operation, fields);
    fake_await_held();
    return connection;
}

static void assert_fails_with(int connection, const char *part)
{
    AUTO_FREE char *message = request_end_failing(connection);
    assert_has(message, part);
}

static void cancel(int connection)
{
    static const char line[] = "{\"op\": \"cancel\"}\n";
    ck_assert_int_eq(io_write(connection, line, strlen(line)), 0);
}

START_TEST(up_starts_one_vm_and_down_stops_it)
{
    request_do("up", NULL);
    ck_assert(vm_runs() && has_socket());
    ck_assert(status_is("state", "running"));
    ck_assert(status_is("egress.state", "up"));
    request_do("up", NULL);
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);

    request_do("down", NULL);
    ck_assert(!vm_runs() && !has_socket());
    ck_assert(fake_guest_disk_is_frozen(test_daemon_vm_name()));
    ck_assert(status_is("state", "stopped"));
    ck_assert(status_is("egress.state", "stopped"));
}

START_TEST(a_connection_joins_the_start_that_is_under_way)
{
    const int up = begin_held("up", NULL, FAKE_START);
    AUTO_CLOSE int engine = connect_to_engine();
    ck_assert(status_is("state", "starting"));
    fake_release();
    json_decref(request_end(up));

    static const char ping[] = "GET /_ping HTTP/1.0\r\n\r\n";
    AUTO_BUFFER struct buffer reply = {0};
    struct error error;
    ck_assert_int_eq(io_write(engine, ping, strlen(ping)), 0);
    ck_assert_int_gt(io_read_some(engine, &reply, NULL, TASK_FOREVER, &error), 0);
    assert_has(buffer_text(&reply), "200 OK");
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(a_first_start_that_fails_leaves_no_vm)
{
    fake_fail_next(FAKE_START, "no room for a VM");
    request_fails("up", NULL, "no room for a VM");
    ck_assert(!vm_runs() && !has_socket());
    ck_assert_uint_eq(fake_calls(FAKE_REMOVE), 1);
    ck_assert(status_is("state", "failed"));
    ck_assert(status_has("reason", "no room for a VM"));
    request_do("up", NULL);
}

START_TEST(a_later_start_that_fails_keeps_the_vm)
{
    request_do("up", NULL);
    request_do("down", NULL);
    fake_fail_next(FAKE_START, "no room for a VM");
    request_fails("up", NULL, "no room for a VM");
    ck_assert(!vm_runs());
    ck_assert_uint_eq(fake_calls(FAKE_REMOVE), 0);
}

START_TEST(down_cancels_a_start)
{
    const int up = begin_held("up", NULL, FAKE_START);
    request_do("down", NULL);
    assert_fails_with(up, "the start was cancelled");
    ck_assert(!vm_runs() && !has_socket());
    ck_assert(status_is("state", "stopped"));
}

START_TEST(a_client_can_cancel_its_start)
{
    const int up = begin_held("up", NULL, FAKE_START);
    cancel(up);
    assert_fails_with(up, "cancelled");
    WAIT_UNTIL(status_is("state", "stopped"));
    ck_assert(!vm_runs());
}

START_TEST(a_start_goes_on_when_its_client_only_hangs_up)
{
    close(begin_held("up", NULL, FAKE_START));
    ck_assert(status_is("state", "starting"));
    fake_release();
    WAIT_UNTIL(status_is("state", "running"));
}

START_TEST(a_start_goes_on_for_those_who_still_wait)
{
    const int up = begin_held("up", NULL, FAKE_START);
    /* This queues an order to store the new rules, ahead of the connection's. */
    request_do("grant", "{\"rules\": [\"a.test\"], \"allow\": false}");
    AUTO_CLOSE int engine = connect_to_engine();
    /* The loop has accepted that connection by the time that it has served a later one. */
    ck_assert(status_is("state", "starting"));
    cancel(up);
    assert_fails_with(up, "cancelled");
    fake_release();
    WAIT_UNTIL(!status_is("state", "starting"));
    ck_assert(status_is("state", "running"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(down_says_that_it_cancelled_a_snapshot)
{
    request_do("up", NULL);
    test_daemon_make_data_disk();
    const int save =
        begin_held("snapshot", "{\"action\": \"save\", \"name\": \"one\"}", FAKE_SWITCH_DISK);
    request_do("down", NULL);
    assert_fails_with(save, "saving the snapshot was cancelled");
    ck_assert(!vm_runs());
    json_auto_t *listed = request_result("snapshot", "{\"action\": \"ls\"}");
    ck_assert_uint_eq(json_array_size(json_at(listed, "snapshots")), 0);
}

START_TEST(a_failed_snapshot_thaws_the_disk)
{
    request_do("up", NULL);
    test_daemon_make_data_disk();
    fake_fail_next(FAKE_SWITCH_DISK, "the switch is stuck");
    request_fails("snapshot", "{\"action\": \"save\", \"name\": \"one\"}", "the switch is stuck");
    ck_assert(!fake_guest_disk_is_frozen(test_daemon_vm_name()));
    ck_assert(status_is("state", "running"));
}

START_TEST(down_does_not_wait_for_a_start_that_is_queued_before_it)
{
    test_daemon_trust("idle: 1s\n");
    fake_hold_next(FAKE_STOP);
    request_do("up", NULL);
    fake_await_held();
    /* The VM is going to sleep, so this connection's start has to wait. */
    AUTO_CLOSE int engine = connect_to_engine();
    ck_assert(status_is("state", "stopping"));
    const int down = request_begin("down", NULL);
    WAIT_UNTIL(!has_socket());
    fake_release();
    json_decref(request_end(down));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
    ck_assert(status_is("state", "stopped"));
}

START_TEST(a_stop_that_fails_says_so_and_can_be_tried_again)
{
    request_do("up", NULL);
    fake_fail_next(FAKE_STOP, "the plug is stuck");
    request_fails("down", NULL, "the plug is stuck");
    ck_assert(status_is("state", "failed"));
    request_do("down", NULL);
    ck_assert(!vm_runs());
}

START_TEST(a_crashed_vm_starts_again)
{
    request_do("up", NULL);
    fake_hold_next(FAKE_START);
    fake_crash(test_daemon_vm_name());
    fake_await_held();
    fake_release();
    WAIT_UNTIL(status_is("state", "running"));
    ck_assert(status_is("reason", "started again after a crash"));
}

START_TEST(down_keeps_a_crashed_vm_from_starting_again)
{
    request_do("up", NULL);
    fake_hold_next(FAKE_STOP);
    fake_crash(test_daemon_vm_name());
    fake_await_held();
    const int down = request_begin("down", NULL);
    WAIT_UNTIL(!has_socket());
    fake_release();
    json_decref(request_end(down));
    ck_assert(status_is("state", "stopped"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(an_idle_vm_sleeps_and_a_connection_wakes_it)
{
    test_daemon_trust("idle: 1s\n");
    request_do("up", NULL);
    WAIT_UNTIL(status_is("state", "sleeping"));
    ck_assert(!vm_runs() && has_socket());
    AUTO_CLOSE int engine = connect_to_engine();
    WAIT_UNTIL(status_is("state", "running"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 2);
}

START_TEST(a_busy_vm_stays_awake)
{
    test_daemon_trust("idle: 1s\n");
    fake_guests_set_busy(true);
    request_do("up", NULL);
    WAIT_UNTIL(fake_guests_activity_questions() >= 3);
    ck_assert_uint_eq(fake_calls(FAKE_STOP), 0);
    fake_guests_set_busy(false);
    WAIT_UNTIL(status_is("state", "sleeping"));
}

START_TEST(status_notices_a_dead_engine)
{
    request_do("up", NULL);
    fake_guests_break_engine();
    ck_assert(status_is("state", "unresponsive"));
}

START_TEST(rm_removes_the_vm_and_the_project)
{
    request_do("up", NULL);
    const char *name = test_daemon_vm_name();
    request_do("rm", NULL);
    ck_assert(!fake_runs(name));
    ck_assert(status_is("state", "absent"));
}

TEST_GROUP(vm_states)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, up_starts_one_vm_and_down_stops_it);
    tcase_add_test(tests, a_connection_joins_the_start_that_is_under_way);
    tcase_add_test(tests, a_first_start_that_fails_leaves_no_vm);
    tcase_add_test(tests, a_later_start_that_fails_keeps_the_vm);
    tcase_add_test(tests, down_cancels_a_start);
    tcase_add_test(tests, a_client_can_cancel_its_start);
    tcase_add_test(tests, a_start_goes_on_when_its_client_only_hangs_up);
    tcase_add_test(tests, a_start_goes_on_for_those_who_still_wait);
    tcase_add_test(tests, down_says_that_it_cancelled_a_snapshot);
    tcase_add_test(tests, a_failed_snapshot_thaws_the_disk);
    tcase_add_test(tests, down_does_not_wait_for_a_start_that_is_queued_before_it);
    tcase_add_test(tests, a_stop_that_fails_says_so_and_can_be_tried_again);
    tcase_add_test(tests, a_crashed_vm_starts_again);
    tcase_add_test(tests, down_keeps_a_crashed_vm_from_starting_again);
    tcase_add_test(tests, an_idle_vm_sleeps_and_a_connection_wakes_it);
    tcase_add_test(tests, a_busy_vm_stays_awake);
    tcase_add_test(tests, status_notices_a_dead_engine);
    tcase_add_test(tests, rm_removes_the_vm_and_the_project);
}
