/* What a client can learn of the things that yard keeps: events, runs, and all projects' logs. */
#include <string.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/protocol/control.h"
#include "common/signing/run_record.h"
#include "common/text.h"
#include "store/audit.h"
#include "store/audit/anchor.h"
#include "store/run_evidence.h"
#include "store/runs.h"
#include "store/workspaces.h"
#include "tests/unit/fake/daemon.h"

#define RUN "0123456789ab"
#define HOST "203.0.113.5"
#define NARROW "network: {mode: allowlist}\n"
#define FOLLOW_ALL "{\"topics\": [\"stored\"], \"all\": true}"

static struct error error;
static int feed;
static struct buffer unread;

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

static json_t *next_message(void)
{
    json_t *message = NULL;
    while (control_take(&unread, &message, &error) == 0)
        ck_assert_int_gt(io_read_some(feed, &unread, NULL, TASK_FOREVER, &error), 0);
    return message;
}

static void follow(const char *fields)
{
    feed = request_begin("subscribe", fields);
    json_auto_t *answer = next_message();
    ck_assert_str_eq(json_text(answer, "type"), "result");
}

/* Skips other kinds. `id` is "" for a null project. */
static void await_event(const char *kind, const char *id)
{
    for (;;) {
        json_auto_t *event = next_message();
        if (!text_equal(json_text(event, "data.kind"), kind))
            continue;
        ck_assert_str_eq(json_text(event, "project.id"), id);
        ck_assert(*id || json_is_null(json_at(event, "project")));
        return;
    }
}

static struct project make_project(void)
{
    test_daemon_trust(NARROW);
    return test_daemon_project();
}

static struct project make_workspace(const struct project *project)
{
    AUTO_WORKSPACE_DRAFT struct workspace_draft draft = {0};
    ck_assert_int_eq(workspaces_begin(project, "side", "", &draft, &error), 0);
    ck_assert_int_eq(workspaces_commit(&draft, &error), 0);
    return draft.workspace;
}

static json_t *begin_run(const struct project *project)
{
    AUTO_FREE char *folder = runs_file(RUN, "");
    json_t *record = json_pack("{ss so ss ss}", "id", RUN, "project", project_describe(project),
                               "started", "2027-01-01T00:00:00Z", "outcome", "running");
    ck_assert_int_eq(file_make_folders(folder, 0700, &error), 0);
    ck_assert_int_eq(runs_begin(record, &error), 0);
    return record;
}

static void write_output(const char *bytes, size_t length)
{
    AUTO_FREE char *path = runs_file(RUN, "output");
    ck_assert_int_eq(file_replace(path, bytes, length, &error), 0);
}

static void end_run(json_t *record)
{
    json_object_set_new(record, "outcome", json_string("exited"));
    ck_assert_int_eq(runs_end(record, &error), 0);
}

START_TEST(projects_and_workspaces_are_announced)
{
    follow(FOLLOW_ALL);
    const struct project project = make_project();
    await_event("projects", project.id);
    await_event("config", project.id);
    await_event("audit", project.id);
    const struct project workspace = make_workspace(&project);
    await_event("projects", workspace.id);
    request_do("rm", "{\"workspace\": \"side\", \"force\": true}");
    await_event("projects", workspace.id);
}

START_TEST(snapshots_and_runs_are_announced)
{
    const struct project project = make_project();
    request_do("up", NULL);
    request_do("down", NULL);
    test_daemon_make_data_disk();
    follow(FOLLOW_ALL);
    request_do("snapshot", "{\"action\": \"save\", \"name\": \"one\"}");
    await_event("snapshots", project.id);
    request_do("snapshot", "{\"action\": \"rm\", \"name\": \"one\"}");
    await_event("snapshots", project.id);
    json_auto_t *record = begin_run(&project);
    await_event("runs", project.id);
    end_run(record);
    await_event("runs", project.id);
    request_do("runs", "{\"run\": \"" RUN "\", \"remove\": true}");
    await_event("runs", project.id);
}

static void set_secret(void)
{
    request_do("secret", "{\"action\": \"set\", \"name\": \"TOKEN\", \"hosts\": [\"api.test\"], "
                         "\"source\": \"stdin\", \"value\": \"0123456789abcdefghij\"}");
}

START_TEST(a_secret_is_announced_without_a_project)
{
    follow(FOLLOW_ALL);
    set_secret();
    await_event("secrets", "");
    await_event("audit", "");
    request_do("secret", "{\"action\": \"rm\", \"name\": \"TOKEN\"}");
    await_event("secrets", "");
}

START_TEST(who_follows_one_project_hears_nothing_of_the_host)
{
    const struct project project = make_project();
    follow("{\"topics\": [\"stored\"]}");
    set_secret();
    audit_record(&project, "marker", NULL);
    json_auto_t *first = next_message();
    ck_assert_str_eq(json_text(first, "project.id"), project.id);
}

START_TEST(each_way_to_change_the_config_is_announced)
{
    const struct project project = make_project();
    AUTO_FREE char *path = test_daemon_path("app/yard.yaml");
    follow(FOLLOW_ALL);
    test_daemon_write_config("cpus: 1\n");
    await_event("config", project.id);
    ck_assert_int_eq(file_replace(path, NARROW, strlen(NARROW), &error), 0);
    await_event("config", project.id);
    ck_assert_int_eq(unlink(path), 0);
    await_event("config", project.id);
    test_daemon_write_config(NARROW);
    await_event("config", project.id);
}

static void count_handle(uv_handle_t *handle, void *count)
{
    *(unsigned *)count += handle->type == UV_FS_EVENT;
}

static void count_handles(void *count)
{
    uv_walk(loop_get(), count_handle, count);
}

static unsigned watched_folders(void)
{
    unsigned count = 0;
    loop_call(count_handles, &count);
    return count;
}

START_TEST(a_later_project_is_watched_but_only_while_someone_listens)
{
    follow(FOLLOW_ALL);
    const struct project project = make_project();
    await_event("config", project.id);
    test_daemon_write_config("cpus: 1\n");
    await_event("config", project.id);
    ck_assert_uint_eq(watched_folders(), 1);
    close(feed);
    WAIT_UNTIL(watched_folders() == 0);
}

static json_t *ask_for_output(void)
{
    return request_result("runs", "{\"run\": \"" RUN "\", \"output\": true}");
}

START_TEST(output_is_utf8_with_its_escape_sequences)
{
    static const char bytes[] = "\033[1m\xc3\xa9\xff\0\xf0\x9f\x8c\xb3\xe2\x82";
    const struct project project = make_project();
    json_decref(begin_run(&project));
    json_auto_t *empty = ask_for_output();
    ck_assert_pstr_eq(json_string_value(json_at(empty, "output")), "");
    write_output(bytes, sizeof(bytes) - 1);
    json_auto_t *result = ask_for_output();
    ck_assert_str_eq(json_text(result, "output"),
                     "\033[1m\u00e9\ufffd\ufffd\U0001f333\ufffd\ufffd");
    ck_assert_uint_eq(json_count(result, "output_omitted"), 0);
}

START_TEST(long_output_is_cut_between_characters)
{
    const struct project project = make_project();
    json_decref(begin_run(&project));
    AUTO_BUFFER struct buffer bytes = {0};
    while (bytes.length < 2 * RUN_OUTPUT_TAIL_LIMIT)
        buffer_add_text(&bytes, "\u20ac");
    write_output(bytes.data, bytes.length);
    AUTO_RUN_OUTPUT struct run_output output = {0};
    ck_assert_int_eq(run_evidence_read_output(RUN, &output, &error), 0);
    ck_assert_uint_eq(output.tail.length, RUN_OUTPUT_TAIL_LIMIT / 3 * 3);
    ck_assert_uint_eq(output.omitted, bytes.length - output.tail.length);
    ck_assert(text_ends(bytes.data, output.tail.data));
}

static void assert_verification(bool ok, const char *part)
{
    json_auto_t *result = request_result("runs", "{\"run\": \"" RUN "\", \"verify\": true}");
    assert_has(json_text(result, "verification.text"), part);
    ck_assert(json_flag(result, "verification.ok") == ok);
}

START_TEST(verification_says_what_is_wrong)
{
    const struct project project = make_project();
    json_auto_t *record = begin_run(&project);
    write_output("one", 3);
    assert_verification(false, "still going");
    end_run(record);
    assert_verification(true, "as this host signed them");
    write_output("two", 3);
    assert_verification(false, "the output was changed");

    const struct signature_key other = audit_key_new();
    run_record_sign(record, &other);
    ck_assert_int_eq(runs_write(RUN, record, &error), 0);
    assert_verification(false, "another key than this host's");
    json_object_del(record, "signature");
    ck_assert_int_eq(runs_write(RUN, record, &error), 0);
    assert_verification(false, "unsigned");
}

START_TEST(net_of_all_names_each_project_and_starts_nothing)
{
    const struct project project = make_project();
    AUTO_FREE char *vm_name = text_copy(test_daemon_vm_name());
    const struct project workspace = make_workspace(&project);
    request_do("up", NULL);
    request_do("grant", "{\"rules\": [\"a.test\"], \"allow\": true}");
    fake_guest_ask_egress(vm_name, "refused tcp " HOST " 80");
    json_auto_t *net = request_result("net", "{\"all\": true}");
    ck_assert_uint_eq(json_array_size(json_at(net, "destinations")), 1);
    const json_t *destination = json_array_get(json_at(net, "destinations"), 0);
    ck_assert_str_eq(json_text(destination, "project.id"), project.id);
    assert_has(json_text(destination, "command"), "yard allow " HOST);
    ck_assert_uint_eq(json_array_size(json_at(net, "grants")), 1);
    ck_assert_str_eq(json_text(json_array_get(json_at(net, "grants"), 0), "project.id"),
                     project.id);
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
    ck_assert_int_eq(project_remove(&workspace, &error), 0);
}

START_TEST(a_revoked_grant_leaves_nothing_behind)
{
    make_project();
    request_do("up", NULL);
    request_do("grant", "{\"rules\": [\"" HOST "\"], \"allow\": true}");
    request_fails("revoke", "{\"rules\": [\"" HOST "\", \"b.test\"]}", "no grant of \"b.test\"");
    ck_assert(fake_guest_firewall_has(test_daemon_vm_name(), HOST));
    request_do("revoke", "{\"rules\": [\"" HOST "\"]}");
    ck_assert(!fake_guest_firewall_has(test_daemon_vm_name(), HOST));
    json_auto_t *net = request_result("net", NULL);
    ck_assert_uint_eq(json_array_size(json_at(net, "grants")), 0);
}

START_TEST(a_project_that_is_being_removed_gets_no_workspace)
{
    const struct project project = make_project();
    request_do("up", NULL);
    AUTO_WORKSPACE_DRAFT struct workspace_draft draft = {0};
    ck_assert_int_eq(workspaces_begin(&project, "side", "", &draft, &error), 0);
    fake_hold_next(FAKE_REMOVE);
    const int removal = request_begin("rm", NULL);
    fake_await_held();
    ck_assert_int_eq(workspaces_commit(&draft, &error), -1);
    assert_has(error.message, "being removed");
    fake_release();
    json_decref(request_end(removal));
}

TEST_GROUP(stored)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, projects_and_workspaces_are_announced);
    tcase_add_test(tests, snapshots_and_runs_are_announced);
    tcase_add_test(tests, a_secret_is_announced_without_a_project);
    tcase_add_test(tests, who_follows_one_project_hears_nothing_of_the_host);
    tcase_add_test(tests, each_way_to_change_the_config_is_announced);
    tcase_add_test(tests, a_later_project_is_watched_but_only_while_someone_listens);
    tcase_add_test(tests, output_is_utf8_with_its_escape_sequences);
    tcase_add_test(tests, long_output_is_cut_between_characters);
    tcase_add_test(tests, verification_says_what_is_wrong);
    tcase_add_test(tests, net_of_all_names_each_project_and_starts_nothing);
    tcase_add_test(tests, a_revoked_grant_leaves_nothing_behind);
    tcase_add_test(tests, a_project_that_is_being_removed_gets_no_workspace);
}
