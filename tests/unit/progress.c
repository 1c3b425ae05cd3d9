/* When progress is shown, by a clock that the tests set, and what yardd says of a VM's job. */
#include <string.h>

#include "cli/progress/pace.h"
#include "common/os/io.h"
#include "common/os/meter.h"
#include "common/units.h"
#include "tests/unit/fake/daemon.h"

#define ASKS "{\"progress\": true}"

static struct error error;

static void assert_line(struct pace *pace, int64_t now, const char *expected)
{
    AUTO_FREE char *line = pace_take_line(pace, now);
    ck_assert_pstr_eq(line, expected);
}

START_TEST(nothing_is_shown_for_two_seconds)
{
    struct pace pace = pace_begin(_i, 5000);
    pace_set_stage(&pace, "One", 5000);
    pace_set_stage(&pace, "Two", 6500);
    assert_line(&pace, 6999, NULL);
    assert_line(&pace, 7000, "[2s] Two");
}
END_TEST

START_TEST(plain_lines_come_every_ten_seconds_and_sooner_for_a_new_stage)
{
    struct pace pace = pace_begin(false, 0);
    pace_set_stage(&pace, "Copying: 1", 0);
    assert_line(&pace, 2000, "[2s] Copying: 1");
    pace_set_stage(&pace, "Copying: 2", 2100);
    pace_set_detail(&pace, "has had a line of its own");
    assert_line(&pace, 11999, NULL);
    assert_line(&pace, 12000, "[12s] Copying: 2");
    pace_set_stage(&pace, "Checking", 13000);
    assert_line(&pace, 14999, NULL);
    assert_line(&pace, 15000, "[15s] Checking");
}
END_TEST

START_TEST(a_terminal_shows_the_latest_of_stage_and_detail)
{
    struct pace pace = pace_begin(true, 0);
    pace_set_stage(&pace, "Building", 0);
    pace_set_detail(&pace, "packing");
    assert_line(&pace, 65000, "[1m05s] | packing");
    pace_set_stage(&pace, "Booting", 65000);
    assert_line(&pace, 65001, "[1m05s] Booting");
}
END_TEST

static void keep_text(void *context, enum task_news news, const char *text)
{
    ck_assert_int_eq(news, TASK_PROGRESS);
    buffer_add_text(context, text);
}

static const struct {
    uint64_t done, total;
    const char *text;
} amounts[] = {
    {512 * KIB, 2 * MIB, "Moving: 512KiB of 2.0MiB (25%)"},
    {3 * GIB - 1, 3 * GIB, "Moving: 3.00GiB of 3.00GiB (99%)"},
    {3 * MIB / 2, 0, "Moving: 1.5MiB"},
    {2 * MIB, MIB, "Moving: 2.0MiB"},
};

START_TEST(a_meter_gives_a_total_only_while_that_holds)
{
    AUTO_BUFFER struct buffer told = {0};
    const struct task task = {.cancel_fd = -1, .report = keep_text, .context = &told};
    struct meter meter = {.task = &task, .what = "Moving", .total = amounts[_i].total};
    meter_add(&meter, amounts[_i].done);
    ck_assert_str_eq(buffer_text(&told), amounts[_i].text);
}
END_TEST

START_TEST(a_meter_that_has_just_spoken_tells_only_of_the_end)
{
    AUTO_BUFFER struct buffer told = {0};
    const struct task task = {.cancel_fd = -1, .report = keep_text, .context = &told};
    struct meter meter = {
        .task = &task, .what = "Moving", .total = 2 * MIB, .quiet_until = INT64_MAX};
    meter_add(&meter, MIB);
    meter_add(&meter, MIB);
    ck_assert_str_eq(buffer_text(&told), "Moving: 2.0MiB of 2.0MiB (100%)");
}
END_TEST

/* Reads the answer until it has the text, and gives all so far. Caller frees. */
static char *read_until(int connection, const char *text)
{
    struct buffer answer = {0};
    while (!strstr(buffer_text(&answer), text))
        ck_assert_msg(io_read_some(connection, &answer, NULL, TASK_FOREVER, &error) > 0,
                      "<%s> lacks <%s>", buffer_text(&answer), text);
    return buffer_take(&answer);
}

static char *whole_answer(const char *operation, const char *fields)
{
    AUTO_CLOSE int connection = request_begin(operation, fields);
    return read_until(connection, "\"type\":\"result\"");
}

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

START_TEST(only_a_client_that_asks_is_sent_progress)
{
    AUTO_FREE char *unasked = whole_answer("up", NULL);
    ck_assert_ptr_null(strstr(unasked, "\"progress\""));
    AUTO_FREE char *asked = whole_answer("down", ASKS);
    assert_has(asked, "{\"type\":\"progress\",\"text\":\"Stopping the VM\"}");
    assert_has(asked, "{\"type\":\"progress\",\"text\":\"Powering the VM off\"}");
}
END_TEST

START_TEST(a_request_that_joins_a_start_hears_what_that_is_at)
{
    fake_hold_next(FAKE_START);
    const int first = request_begin("up", NULL);
    fake_await_held();
    AUTO_CLOSE int second = request_begin("up", ASKS);
    free(read_until(second, "\"progress\",\"text\":\"Booting the VM"));
    fake_release();
    json_decref(request_end(first));
    free(read_until(second, "\"type\":\"result\""));
}
END_TEST

START_TEST(a_request_that_waits_its_turn_hears_for_what)
{
    request_do("up", NULL);
    fake_hold_next(FAKE_STOP);
    const int down = request_begin("down", NULL);
    fake_await_held();
    AUTO_CLOSE int up = request_begin("up", ASKS);
    free(read_until(up, "Waiting for its turn: Powering the VM off"));
    fake_release();
    json_decref(request_end(down));
    free(read_until(up, "\"type\":\"result\""));
}
END_TEST

TEST_GROUP(progress)
{
    tcase_add_loop_test(tests, nothing_is_shown_for_two_seconds, false, true + 1);
    tcase_add_test(tests, plain_lines_come_every_ten_seconds_and_sooner_for_a_new_stage);
    tcase_add_test(tests, a_terminal_shows_the_latest_of_stage_and_detail);
    ADD_TABLE(tests, a_meter_gives_a_total_only_while_that_holds, amounts);
    tcase_add_test(tests, a_meter_that_has_just_spoken_tells_only_of_the_end);
}

TEST_GROUP(job_progress)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, only_a_client_that_asks_is_sent_progress);
    tcase_add_test(tests, a_request_that_joins_a_start_hears_what_that_is_at);
    tcase_add_test(tests, a_request_that_waits_its_turn_hears_for_what);
}
