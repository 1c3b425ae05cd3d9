/* Usage, containers, logs and sleep on request, on the fake backend. */
#include <arpa/inet.h>
#include <string.h>

#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/protocol/session.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/control/report/log_decoder.h"
#include "tests/unit/fake/daemon.h"

#define TIME "2026-01-01T02:00:00.25+02:00 "

/* Of the one connection in a test whose lines are read. */
static struct buffer unread;

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

static json_t *next_line(int connection, const char *type)
{
    struct error error;
    json_t *message = NULL;
    while (control_take(&unread, &message, &error) == 0)
        ck_assert_int_gt(io_read_some(connection, &unread, NULL, TASK_FOREVER, &error), 0);
    ck_assert_str_eq(json_text(message, "type"), type);
    return message;
}

static void assert_json(const json_t *value, const char *expected)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT);
    for (char *quote = strchr(text, '"'); quote; quote = strchr(quote, '"'))
        *quote = '\'';
    ck_assert_str_eq(text, expected);
}

static void put_frame(struct buffer *bytes, char stream, const char *text)
{
    const uint32_t length = htonl((uint32_t)strlen(text));
    buffer_add(bytes, (char[]){stream, 0, 0, 0}, 4);
    buffer_add(bytes, &length, sizeof(length));
    buffer_add_text(bytes, text);
}

static int follow_logs(void)
{
    struct buffer head = {0};
    fake_guests_hold_next("engine");
    const int connection = request_begin("logs", "{\"container\": \"web\"}");
    buffer_add_text(&head, "HTTP/1.0 200 OK\r\n\r\n");
    fake_guests_write(&head);
    json_decref(next_line(connection, "result"));
    return connection;
}

START_TEST(watching_keeps_no_vm_awake_and_wakes_none)
{
    test_daemon_trust("idle: 1s\n");
    fake_guests_set_busy(true);
    fake_guests_set_engine_body("[]");
    request_do("up", NULL);
    const char *topics = "{\"topics\": [\"usage\", \"containers\"]}";
    AUTO_CLOSE int events = request_begin("subscribe", topics);
    json_decref(request_answer(events));
    AUTO_CLOSE int logs = follow_logs();
    fake_guests_set_busy(false);
    while (!status_is("state", "sleeping")) {
        AUTO_CLOSE int asked = request_begin("containers", NULL);
        json_decref(request_answer(asked));
    }
    json_decref(next_line(logs, "end"));

    request_do("subscribe", topics);
    json_auto_t *result = request_result("containers", NULL);
    assert_json(result, "{'state':'sleeping','containers':[]}");
    request_fails("logs", "{\"container\": \"web\"}", "its state is sleeping");
    ck_assert(status_is("state", "sleeping"));
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

START_TEST(usage_gives_rates)
{
    request_do("up", NULL);
    AUTO_CLOSE int events = request_begin("subscribe", "{\"topics\": [\"usage\"]}");
    json_decref(next_line(events, "result"));
    json_auto_t *event = next_line(events, "event");
    ck_assert_double_eq_tol(json_real_value(json_at(event, "data.cpu")), 0.25, 0.1);
    ck_assert_uint_eq(json_count(event, "data.memory"), GIB);
    ck_assert(json_is_integer(json_at(event, "data.sent")));
}

START_TEST(a_change_of_containers_is_announced_while_someone_listens)
{
    request_do("up", NULL);
    fake_guests_hold_next("session");
    const int events = request_begin("subscribe", "{\"topics\": [\"containers\"]}");
    json_decref(next_line(events, "result"));
    static const char *const lines[] = {
        "{\"Type\":\"image\",\"Status\":\"pull\"}\n",
        "{\"Type\":\"container\",\"ID\":\"a\",\"Status\":\"start\"}\n",
        "{\"Type\":\"container\",\"ID\":\"a\",\"Status\":\"health_status\",\"health_status\":"
        "\"healthy\"}\n",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct buffer frames = {0};
        session_put_text(&frames, SESSION_OUTPUT, lines[i]);
        fake_guests_write(&frames);
        json_auto_t *event = next_line(events, "event");
        ck_assert_str_eq(json_text(event, "topic"), "containers");
    }
    close(events);
    WAIT_UNTIL(!fake_guests_hold_stream());
}

START_TEST(containers_are_described_without_infra)
{
    request_do("up", NULL);
    fake_guests_set_engine_body(
        "[{\"IsInfra\":true},{\"Id\":\"a\",\"Names\":[\"w\\u001b\"],\"Image\":\"i\",\"State\":"
        "\"exited\","
        "\"StartedAt\":5,\"ExitCode\":3,\"Labels\":{\"com.docker.compose.service\":\"web\"},"
        "\"Ports\":[{\"host_port\":65535,\"container_port\":80,\"range\":9,\"protocol\":\"tcp\"}]}"
        "]");
    json_auto_t *result = request_result("containers", NULL);
    assert_json(json_at(result, "containers"),
                "[{'id':'a','name':'w\\\\x1b','image':'i','state':'exited','health':null,"
                "'started':5000,'exit_code':3,'service':'web',"
                "'ports':[{'guest_port':65535,'container_port':80,'transport':'tcp'}]}]");
}

START_TEST(log_lines_are_joined_cleaned_and_cut_however_they_arrive)
{
    AUTO_BUFFER struct buffer body = {0};
    AUTO_BUFFER struct buffer input = {0};
    AUTO_FREE char *long_line = text_format("%*s\xc3\xa9 more\n", LOG_LINE_LIMIT - 1, "");
    put_frame(&body, 1, long_line);
    put_frame(&body, 1, TIME "a");
    put_frame(&body, 2, "\x1b[m\xff\n");
    put_frame(&body, 1, TIME "b\r\nlast");
    struct log_decoder decoder = {0};
    json_auto_t *lines = json_array();
    for (size_t i = 0; i < body.length; i++) {
        buffer_add(&input, body.data + i, 1);
        while (log_decoder_step(&decoder, &input, lines))
            continue;
    }
    log_decoder_finish(&decoder, lines);
    log_decoder_free(&decoder);
    ck_assert_uint_eq(strlen(json_text(json_array_get(lines, 0), "text")), LOG_LINE_LIMIT - 1);
    json_array_remove(lines, 0);
    assert_json(lines, "[{'stream':'stderr','time':null,'text':'\\u001B[m\xef\xbf\xbd'},"
                       "{'stream':'stdout','time':1767225600250,'text':'ab'},"
                       "{'stream':'stdout','time':1767225600250,'text':'last'}]");
}

START_TEST(a_flood_of_logs_loses_no_line_and_hanging_up_ends_it)
{
    const size_t count = 30000;
    request_do("up", NULL);
    const int logs = follow_logs();
    struct buffer body = {0};
    for (size_t i = 0; i < count; i++)
        put_frame(&body, 1, "x\n");
    fake_guests_write(&body);
    size_t received = 0;
    while (received < count) {
        json_auto_t *message = next_line(logs, "log");
        received += json_array_size(json_at(message, "lines"));
    }
    ck_assert_uint_eq(received, count);
    close(logs);
    WAIT_UNTIL(!fake_guests_hold_stream());
}

START_TEST(logs_refuses_bad_fields)
{
    request_fails("logs", NULL, "id or name");
    request_fails("logs", "{\"container\": \"..\"}", "id or name");
    request_fails("logs", "{\"container\": \"a/stop?\"}", "id or name");
    request_fails("logs", "{\"container\": \"a\", \"tail\": 10001}", "at most 10000");
}

START_TEST(sleep_takes_a_busy_vm_but_no_stopped_one)
{
    request_fails("sleep", NULL, "has no VM yet");
    fake_guests_set_busy(true);
    request_do("up", NULL);
    request_do("sleep", NULL);
    request_do("sleep", NULL);
    ck_assert(status_is("state", "sleeping"));
    ck_assert(!fake_runs(test_daemon_vm_name()));

    const struct project project = test_daemon_project();
    AUTO_FREE char *socket = project_socket(&project);
    AUTO_CLOSE int engine = io_connect(socket, IO_BLOCKING);
    ck_assert_int_ge(engine, 0);
    WAIT_UNTIL(status_is("state", "running"));
    request_do("down", NULL);
    request_fails("sleep", NULL, "is not running");
}

TEST_GROUP(live_view)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, watching_keeps_no_vm_awake_and_wakes_none);
    tcase_add_test(tests, usage_gives_rates);
    tcase_add_test(tests, a_change_of_containers_is_announced_while_someone_listens);
    tcase_add_test(tests, containers_are_described_without_infra);
    tcase_add_test(tests, log_lines_are_joined_cleaned_and_cut_however_they_arrive);
    tcase_add_test(tests, a_flood_of_logs_loses_no_line_and_hanging_up_ends_it);
    tcase_add_test(tests, logs_refuses_bad_fields);
    tcase_add_test(tests, sleep_takes_a_busy_vm_but_no_stopped_one);
}
