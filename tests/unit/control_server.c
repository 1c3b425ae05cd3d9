/* The client library against the real server, which runs on a second thread of this process. */
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/client/client.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "daemon/control/request/client_connection.h"
#include "daemon/control/server.h"
#include "daemon/events/events.h"
#include "store/home.h"
#include "store/runs.h"
#include "tests/unit/suites.h"

static const struct client owner = {.never_starts = true};
static char folder[] = "/tmp/yard-control.XXXXXX";
static struct project mine, other;
static struct error error;
static uv_sem_t serving;

static void *run_server(void *unused)
{
    AUTO_FREE char *socket = places_control_socket(home_places());
    loop_open();
    server_start(io_listen(socket, 0600));
    uv_sem_post(&serving);
    uv_run(loop_get(), UV_RUN_DEFAULT);
    return NULL;
}

static void make_project(struct project *project, const char *name)
{
    AUTO_FREE char *real = realpath(folder, NULL);
    snprintf(project->path, sizeof(project->path), "%s/%s", real, name);
    ck_assert_int_eq(file_make_folders(project->path, 0700, &error), 0);
    ck_assert_int_eq(project_register(project, &error), 0);
}

static void set_up(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
    AUTO_FREE char *home = text_format("%s/y", folder);
    setenv("YARD_HOME", home, 1);
    ck_assert_int_eq(home_open(&error), 0);
    make_project(&mine, "mine");
    make_project(&other, "other");
    ck_assert_int_eq(chdir(mine.path), 0);
    pthread_t thread;
    uv_sem_init(&serving, 0);
    pthread_create(&thread, NULL, run_server, NULL);
    pthread_detach(thread);
    uv_sem_wait(&serving);
}

static void tear_down(void)
{
    file_remove_tree(folder, &error);
}

static void do_nothing(void *unused)
{
}

static void publish(enum event_topic topic, const struct project *project, int number)
{
    events_publish(topic, project, json_pack("{si}", "number", number));
}

static void assert_next_number(int fd, int number)
{
    json_auto_t *event = client_next_event(fd, &error);
    ck_assert_msg(event, "%s", error.message);
    ck_assert_int_eq(json_count(event, "data.number"), number);
}

START_TEST(a_subscriber_hears_its_topics_of_its_project_until_it_cancels)
{
    ck_assert(!events_are_wanted(TOPIC_POLICY));
    AUTO_CLOSE int fd = client_subscribe(&owner, json_pack("{s[s]}", "topics", "policy"), &error);
    ck_assert(events_are_wanted(TOPIC_POLICY));
    ck_assert(!events_are_wanted(TOPIC_NETWORK));
    AUTO_CLOSE int all = client_subscribe(&owner, json_pack("{sb}", "all", true), &error);
    publish(TOPIC_POLICY, &other, 1);
    publish(TOPIC_PORTS, &mine, 2);
    publish(TOPIC_POLICY, &mine, 3);
    assert_next_number(fd, 3);
    for (int number = 1; number <= 3; number++)
        assert_next_number(all, number);

    const int subscribers[] = {fd, all};
    for (size_t i = 0; i < COUNT_OF(subscribers); i++) {
        client_cancel(subscribers[i]);
        ck_assert_ptr_null(client_next_event(subscribers[i], &error));
        ck_assert_int_eq(error.code, ERROR_CANCELLED);
    }
    loop_call(do_nothing, NULL);
    ck_assert(!events_are_wanted(TOPIC_POLICY));
}
END_TEST

START_TEST(the_events_of_a_run_name_the_run)
{
    AUTO_CLOSE int fd =
        client_subscribe(&owner, json_pack("{ss sb}", "id", mine.id, "runs", true), &error);
    AUTO_CLOSE int without_runs =
        client_subscribe(&owner, json_pack("{ss}", "id", mine.id), &error);
    struct project run = mine;
    run.disposable = true;
    text_store(run.id, sizeof(run.id), "0123456789ab");
    publish(TOPIC_STATE, &run, 1);
    json_auto_t *event = client_next_event(fd, &error);
    ck_assert_str_eq(json_text(event, "run"), run.id);
    ck_assert(json_is_null(json_at(event, "project.id")));

    publish(TOPIC_APPROVALS, &run, 2);
    json_auto_t *first = client_next_event(without_runs, &error);
    ck_assert_str_eq(json_text(first, "topic"), "approvals");
}
END_TEST

START_TEST(a_slow_reader_is_told_how_many_events_it_missed)
{
    const int published = 20000;
    AUTO_CLOSE int fd = client_subscribe(&owner, NULL, &error);
    for (int number = 0; number < published; number++)
        publish(TOPIC_STATE, &mine, number);
    loop_call(do_nothing, NULL);
    int received = 0;
    json_auto_t *event = client_next_event(fd, &error);
    while (text_equal(json_text(event, "type"), "event")) {
        ck_assert_int_eq(json_count(event, "data.number"), received++);
        ck_assert_int_lt(received, published);
        json_decref(event);
        event = client_next_event(fd, &error);
    }
    ck_assert_str_eq(json_text(event, "type"), "missed");
    ck_assert_int_eq(received + json_count(event, "count"), published);
    publish(TOPIC_STATE, &mine, published);
    assert_next_number(fd, published);
}
END_TEST

/* Gives the record. Its command has `command_size` bytes of what JSON must escape. */
static json_t *write_run(int number, size_t destinations, size_t command_size)
{
    AUTO_FREE char *id = text_format("%012d", number);
    AUTO_FREE char *run_folder = runs_file(id, "");
    AUTO_BUFFER struct buffer command = {0};
    while (command.length < command_size)
        buffer_add_text(&command, "\"\\\xc3\xa9");
    json_t *egress = json_array();
    for (size_t i = 0; i < destinations; i++)
        json_array_append_new(egress, json_pack("{so}", "host", json_sprintf("%0200zu.test", i)));
    json_t *record =
        json_pack("{ss so ss ss s[s] so}", "id", id, "project", project_describe(&mine), "started",
                  id, "outcome", "exited", "command", buffer_text(&command), "egress", egress);
    ck_assert_int_eq(file_make_folders(run_folder, 0700, &error), 0);
    ck_assert_int_eq(runs_write(id, record, &error), 0);
    return record;
}

START_TEST(records_of_any_size_come_whole)
{
    json_auto_t *records = json_pack("[oooo]", write_run(1, 1000, 1), write_run(2, 6000, 1),
                                     write_run(3, 1, CONTROL_LINE_LIMIT), write_run(4, 1, 1));
    json_auto_t *list = client_list(&owner, "runs", NULL, &error);
    ck_assert_msg(list, "%s", error.message);
    ck_assert(json_equal(json_at(list, "runs"), records));
    ck_assert_int_eq(json_object_size(list), 1);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        json_auto_t *one =
            client_list(&owner, "runs", json_pack("{sO}", "run", json_at(record, "id")), &error);
        ck_assert_int_eq(json_object_del(one, "folder"), 0);
        ck_assert(json_equal(one, record));
    }
}
END_TEST

static json_t *page_of_runs(const struct client *client, const json_t *previous)
{
    json_t *fields = json_pack("{si sO?}", "limit", 2, "after", json_at(previous, "next"));
    return client_call(client, "runs", fields, &error);
}

START_TEST(pages_show_the_list_as_it_was_at_the_first)
{
    for (int number = 1; number <= 3; number++)
        json_decref(write_run(number, 0, 1));
    json_auto_t *first = page_of_runs(&owner, NULL);
    ck_assert_int_eq(json_array_size(json_at(first, "runs")), 2);
    ck_assert_int_eq(runs_remove("000000000001", &error), 0);
    json_auto_t *second = page_of_runs(&owner, first);
    ck_assert_str_eq(json_text(json_array_get(json_at(second, "runs"), 0), "id"), "000000000003");
    ck_assert(json_is_null(json_at(second, "next")));
    ck_assert_ptr_null(page_of_runs(&owner, first));
    assert_has(error.message, "read already");

    json_auto_t *unpaged = client_call(&owner, "runs", NULL, &error);
    ck_assert_int_eq(json_object_size(unpaged), 1);
}
END_TEST

static const char *const unreadable[] = {
    "{\"vers",
    "{\"version\": 2, \"id\": \"000000000001\", \"outcome\": \"running\"}",
    "{\"version\": 1, \"id\": \"000000000001\"}",
    "{\"version\": 1, \"id\": \"another\"}",
};

static void keep_news(void *text, enum task_news news, const char *line)
{
    buffer_add_text(text, line);
}

START_TEST(an_unreadable_record_is_named_and_kept)
{
    json_auto_t *record = write_run(1, 0, 1);
    json_decref(write_run(2, 0, 1));
    AUTO_FREE char *path = runs_file("000000000001", "record.json");
    file_write(path, unreadable[_i], 0600, &error);
    const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, long_ago, 0), 0);

    AUTO_BUFFER struct buffer news = {0};
    const struct client listening = {.never_starts = true, .news = keep_news, .context = &news};
    json_auto_t *list = client_list(&listening, "runs", NULL, &error);
    ck_assert_int_eq(json_array_size(json_at(list, "runs")), 1);
    assert_has(buffer_text(&news), path);
    json_t *removal = json_pack("{ss sb}", "run", "000000000001", "remove", true);
    ck_assert_ptr_null(client_call(&owner, "runs", removal, &error));
    assert_has(error.message, path);

    runs_prune(&mine);
    runs_close_abandoned();
    ck_assert_int_eq(runs_write("000000000001", record, &error), -1);
    AUTO_FREE char *after = file_text(path);
    ck_assert_str_eq(after, unreadable[_i]);
}
END_TEST

START_TEST(a_scope_has_only_its_own_events_and_pages_and_ends_with_its_maker)
{
    AUTO_CLOSE int maker = -1;
    json_auto_t *made =
        client_open(&owner, "scope", json_pack("{s[s]}", "permissions", "read"), &maker, &error);
    const struct client holder = {.scoped_socket = json_text(made, "socket")};
    AUTO_CLOSE int fd = client_subscribe(&holder, NULL, &error);
    publish(TOPIC_STATE, &other, 1);
    publish(TOPIC_STATE, &mine, 2);
    assert_next_number(fd, 2);

    for (int number = 1; number <= 3; number++)
        json_decref(write_run(number, 0, 1));
    json_auto_t *owners_page = page_of_runs(&owner, NULL);
    ck_assert_ptr_null(page_of_runs(&holder, owners_page));
    assert_has(error.message, "does not have the rest");

    memory_close_at(&maker);
    ck_assert_ptr_null(client_next_event(fd, &error));
    loop_call(do_nothing, NULL);
    ck_assert(!file_exists(holder.scoped_socket));
}
END_TEST

START_TEST(hanging_up_cancels_only_where_the_operation_asks_for_it)
{
    const bool hangup_cancels = _i;
    int ends[2];
    ck_assert_int_eq(system_socket_pair(ends), 0);
    struct client_connection *connection = client_connection_new(ends[0]);
    const int cancel_fd = client_connection_listen(connection, hangup_cancels, &error);
    close(ends[1]);
    /* The loop starts to watch in one turn, and sees the hang-up in the next. */
    for (int turn = 0; turn < 3; turn++)
        loop_call(do_nothing, NULL);
    ck_assert_int_eq(poll(&(struct pollfd){cancel_fd, POLLIN, 0}, 1, hangup_cancels ? -1 : 0),
                     hangup_cancels);
    client_connection_free(connection);
    close(ends[0]);
}
END_TEST

START_TEST(the_client_leaves_a_sessions_frames_in_the_socket)
{
    static const char answer[] =
        "{\"type\":\"later\"}\n{\"type\":\"result\",\"result\":{}}\nframes";
    int ends[2];
    ck_assert_int_eq(system_socket_pair(ends), 0);
    io_write(ends[1], answer, sizeof(answer));
    json_auto_t *result = client_await(&owner, ends[0], &error);
    ck_assert_ptr_nonnull(result);
    char rest[16];
    ck_assert_int_gt(read(ends[0], rest, sizeof(rest)), 0);
    ck_assert_str_eq(rest, "frames");
}
END_TEST

TEST_GROUP(control_server)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_subscriber_hears_its_topics_of_its_project_until_it_cancels);
    tcase_add_test(tests, the_events_of_a_run_name_the_run);
    tcase_add_test(tests, a_slow_reader_is_told_how_many_events_it_missed);
    tcase_add_test(tests, records_of_any_size_come_whole);
    tcase_add_test(tests, pages_show_the_list_as_it_was_at_the_first);
    ADD_TABLE(tests, an_unreadable_record_is_named_and_kept, unreadable);
    tcase_add_test(tests, a_scope_has_only_its_own_events_and_pages_and_ends_with_its_maker);
    tcase_add_loop_test(tests, hanging_up_cancels_only_where_the_operation_asks_for_it, 0, 2);
    tcase_add_test(tests, the_client_leaves_a_sessions_frames_in_the_socket);
}
