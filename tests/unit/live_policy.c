/*
 * Changes of a project's policy, on the fake backend but with real egress processes. No test dials
 * anything: a guest reports a refusal, and the egress process logs it only if its own rules agree.
 */
#include <poll.h>
#include <signal.h>
#include <string.h>

#include "common/loop/listener.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/boot/builder_vm.h"
#include "daemon/vm/vm.h"
#include "tests/unit/fake/daemon.h"

#define HOST "203.0.113.5"
#define WIDE "network: {mode: allowlist, allow: [" HOST "]}\n"
#define NARROW "network: {mode: allowlist}\n"
#define ALLOW_HOST "{\"rules\": [\"" HOST "\"], \"allow\": true}"
#define DENY_HOST "{\"rules\": [\"" HOST "\"], \"allow\": false}"

enum {
    /* A request that is wrongly let through has this long to show it. Too short cannot fail. */
    HEAD_START_MS = 300
};

static struct error error;

static void set_up(void)
{
    test_daemon_set_up();
    test_daemon_start();
}

/* Gives the port that it asked about, which is a new one each time. */
static unsigned probe(const char *vm_name)
{
    static unsigned port;
    AUTO_FREE char *target = text_format("refused tcp " HOST " %u", ++port);
    fake_guest_ask_egress(vm_name, target);
    return port;
}

static bool has_refusal(const json_t *log, unsigned port)
{
    ck_assert(json_is_array(log));
    for (size_t i = 0; i < json_array_size(log); i++)
        if (json_count(json_array_get(log, i), "port") == port)
            return true;
    return false;
}

static bool host_is_refused(void)
{
    const unsigned port = probe(test_daemon_vm_name());
    json_auto_t *net = request_result("net", NULL);
    return has_refusal(json_at(net, "destinations"), port);
}

START_TEST(a_grant_holds_on_the_host_and_in_the_guest_when_it_returns)
{
    test_daemon_trust(NARROW);
    request_do("up", NULL);
    ck_assert(host_is_refused());
    ck_assert(!fake_guest_firewall_has(test_daemon_vm_name(), HOST));
    request_do("grant", ALLOW_HOST);
    ck_assert(!host_is_refused());
    ck_assert(fake_guest_firewall_has(test_daemon_vm_name(), HOST));
    request_do("grant", DENY_HOST);
    ck_assert(host_is_refused());
}

START_TEST(the_probes_of_verify_are_not_logged)
{
    test_daemon_trust(NARROW);
    request_do("up", NULL);
    request_do("control-port", "{\"port\": 4001, \"guarded_port\": 4002}");
    fake_guest_ask_egress(test_daemon_vm_name(), "tcp " GUEST_HOST_NAME " 4002");
    fake_guest_ask_egress(test_daemon_vm_name(), "tcp " GUEST_HOST_NAME " 4003");
    request_do("control-port", "{\"port\": 0}");
    fake_guest_ask_egress(test_daemon_vm_name(), "tcp " GUEST_HOST_NAME " 4001");
    json_auto_t *net = request_result("net", NULL);
    ck_assert(!has_refusal(json_at(net, "destinations"), 4002));
    ck_assert(has_refusal(json_at(net, "destinations"), 4003));
    ck_assert(has_refusal(json_at(net, "destinations"), 4001));
}

START_TEST(a_grant_runs_out)
{
    test_daemon_trust(NARROW);
    request_do("up", NULL);
    const uint64_t before = status_count("policy_generation");
    request_do("grant", "{\"rules\": [\"" HOST "\"], \"allow\": true, \"seconds\": 2}");
    WAIT_UNTIL(status_count("egress.generation") == before + 2);
    ck_assert(host_is_refused());
    WAIT_UNTIL(!fake_guest_firewall_has(test_daemon_vm_name(), HOST));
}

START_TEST(only_a_change_makes_a_generation)
{
    test_daemon_trust(WIDE);
    request_do("up", NULL);
    const uint64_t first = status_count("policy_generation");
    request_do("env", NULL);
    request_do("up", NULL);
    ck_assert_uint_eq(status_count("policy_generation"), first);
    test_daemon_trust(NARROW);
    ck_assert_uint_eq(status_count("policy_generation"), first + 1);
    ck_assert_uint_eq(status_count("egress.generation"), first + 1);
}

static const char *const choosing_operations[] = {"env", "up", "box"};

START_TEST(a_slow_request_cannot_bring_an_older_config_back)
{
    test_daemon_trust(WIDE);
    request_do("up", NULL);
    test_daemon_write_config(NARROW);
    json_auto_t *shown = request_result("trust", NULL);
    AUTO_FREE char *approval = text_format("{\"approve\": \"%s\"}", json_text(shown, "digest"));

    /* It has read the wide config, and is held while it makes a plan. */
    fake_hold_next(FAKE_CHECK_PLAN);
    const int slow = request_begin(choosing_operations[_i], NULL);
    fake_await_held();
    const int trust = request_begin("trust", approval);
    task_wait(NULL, trust, POLLIN, HEAD_START_MS, &error);
    fake_release();
    json_decref(request_end(slow));
    json_decref(request_end(trust));
    ck_assert(host_is_refused());
}

START_TEST(a_denial_does_not_wait_for_a_start_and_holds_in_it)
{
    test_daemon_trust(WIDE);
    fake_hold_next(FAKE_START);
    const int up = request_begin("up", NULL);
    fake_await_held();
    request_do("grant", DENY_HOST);
    fake_release();
    json_decref(request_end(up));
    ck_assert(host_is_refused());
}

struct test_run {
    int connection;
    char id[PROJECT_ID_LENGTH + 1];
    char vm_name[32];
};

static struct test_run begin_run(const char *fields)
{
    struct test_run run = {.connection = request_begin("run", fields)};
    json_auto_t *answer = request_answer(run.connection);
    ck_assert_msg(json_at(answer, "result"), "%s", json_text(answer, "message"));
    text_store(run.id, sizeof(run.id), json_text(answer, "result.run"));
    snprintf(run.vm_name, sizeof(run.vm_name), BACKEND_VM_PREFIX "%s", run.id);
    return run;
}

static json_t *record_if_ended(const struct test_run *run)
{
    AUTO_FREE char *fields = text_format("{\"run\": \"%s\"}", run->id);
    json_auto_t *record = request_result("runs", fields);
    return json_at(record, "ended") ? json_incref(record) : NULL;
}

/* Gives its record. */
static json_t *end_run(const struct test_run *run)
{
    json_t *record;
    close(run->connection);
    WAIT_UNTIL((record = record_if_ended(run)));
    return record;
}

START_TEST(ls_has_a_run_for_as_long_as_its_vm_lasts)
{
    const struct test_run run = begin_run("{\"command\": [\"make\"]}");
    json_auto_t *during = request_result("ls", NULL);
    ck_assert_uint_eq(json_array_size(json_at(during, "projects")), 1);
    const json_t *runs = json_at(json_array_get(json_at(during, "projects"), 0), "runs");
    ck_assert_uint_eq(json_array_size(runs), 1);
    ck_assert_str_eq(json_text(json_array_get(runs, 0), "id"), run.id);
    ck_assert_str_eq(json_text(json_array_get(runs, 0), "state"), "running");
    ck_assert(json_has_text(json_at(json_array_get(runs, 0), "command"), "make"));

    request_do("rm", NULL);
    json_auto_t *orphaned = request_result("ls", NULL);
    ck_assert_str_eq(json_text(json_array_get(json_at(orphaned, "other_runs"), 0), "id"), run.id);

    json_decref(end_run(&run));
    json_auto_t *after = request_result("ls", NULL);
    ck_assert_uint_eq(json_array_size(json_at(after, "other_runs")), 0);
}

START_TEST(a_denial_and_a_narrower_config_reach_a_run)
{
    test_daemon_trust(WIDE);
    const struct test_run run = begin_run(NULL);
    const unsigned at_first = probe(run.vm_name);
    test_daemon_trust(NARROW);
    const unsigned after_trust = probe(run.vm_name);
    request_do("grant", ALLOW_HOST);
    const unsigned after_allow = probe(run.vm_name);
    ck_assert(fake_guest_firewall_has(run.vm_name, HOST));
    request_do("grant", DENY_HOST);
    const unsigned after_deny = probe(run.vm_name);

    json_auto_t *record = end_run(&run);
    const json_t *log = json_at(record, "egress");
    ck_assert(!has_refusal(log, at_first));
    ck_assert(has_refusal(log, after_trust));
    ck_assert(!has_refusal(log, after_allow));
    ck_assert(has_refusal(log, after_deny));
}

START_TEST(a_run_never_gets_a_wider_mode)
{
    test_daemon_trust(WIDE);
    const struct test_run run = begin_run("{\"network\": \"none\"}");
    test_daemon_trust("network: {mode: open}\n");
    request_do("grant", ALLOW_HOST);
    const unsigned port = probe(run.vm_name);
    json_auto_t *record = end_run(&run);
    ck_assert(has_refusal(json_at(record, "egress"), port));
}

struct log_question {
    struct egress_process *egress;
    json_t *log;
};

static void read_log(void *context)
{
    struct log_question *question = context;
    question->log = egress_process_log(question->egress, 0);
}

static bool builder_is_refused(const struct job *builder)
{
    struct log_question question = {builder->connections->egress};
    const unsigned port = probe(builder->address.name);
    vm_connections_flush_log(builder->connections);
    loop_call(read_log, &question);
    json_auto_t *log = question.log;
    return has_refusal(log, port);
}

static int deny_while_building(struct builder_vm *builder, const char *draft, struct error *problem)
{
    (void)draft;
    const struct job *job = &builder->job;
    ck_assert_int_eq(vm_connections_await_egress(job->connections, NULL, problem), 0);
    ck_assert(!builder_is_refused(job));
    request_do("grant", DENY_HOST);
    ck_assert(builder_is_refused(job));
    return 0;
}

START_TEST(a_denial_reaches_a_builder)
{
    test_daemon_trust(WIDE);
    const struct project project = test_daemon_project();
    AUTO_VM struct vm *vm = vm_acquire(&project);
    AUTO_PLAN struct plan *plan = plan_new();
    AUTO_FREE char *seed = test_daemon_path("seed.qcow2");
    ck_assert_int_eq(file_write(seed, "", 0600, &error), 0);
    struct boot_assets assets = {.image = test_daemon_path("")};
    boot_assets_stack(&assets, "an image's disk");
    boot_assets_stack(&assets, "a layer's disk");
    const struct job job = {.project = project,
                            .plan = plan,
                            .policy = vm_policy(vm),
                            .backend = &fake_backend,
                            .task = {.cancel_fd = -1}};
    const struct builder_vm_order order = {.job = &job,
                                           .assets = &assets,
                                           .scope = policy_scope_whole,
                                           .draft = assets.image,
                                           .work = deny_while_building};
    ck_assert_msg(builder_vm_run(&order, &error) == 0, "%s", error.message);
    boot_assets_free(&assets);
}

/* An SSH agent that counts its visitors and turns them away. */
struct ssh_agent {
    int listening;
    atomic_uint visits;
    char settings[PATH_MAX + 64]; /* the fields of a request from a shell that has it */
};

static struct ssh_agent first_agent, second_agent;

static void turn_away(void *context, int connection)
{
    struct ssh_agent *agent = context;
    agent->visits++;
    close(connection);
}

static void accept_visitors(void *context)
{
    struct ssh_agent *agent = context;
    listener_new(agent->listening, turn_away, agent);
}

static void start_agent(struct ssh_agent *agent, const char *name)
{
    AUTO_FREE char *path = test_daemon_path(name);
    agent->listening = io_listen(path, 0600);
    snprintf(agent->settings, sizeof(agent->settings),
             "{\"settings\": {\"SSH_AUTH_SOCK\": \"%s\"}}", path);
    loop_call(accept_visitors, agent);
}

static bool reaches(const char *vm_name, const struct ssh_agent *agent)
{
    const unsigned before = agent->visits;
    fake_guest_ask_egress(vm_name, "ssh-agent");
    return agent->visits > before;
}

static void start_with_first_agent(void)
{
    start_agent(&first_agent, "first.sock");
    start_agent(&second_agent, "second.sock");
    test_daemon_trust("ssh: {forwardAgent: true}\n");
    request_do("up", first_agent.settings);
    ck_assert(reaches(test_daemon_vm_name(), &first_agent));
}

static const struct {
    const char *operation, *fields;
} bystanders[] = {
    {"grant", ALLOW_HOST}, {"grant", DENY_HOST}, {"ssh", NULL},
    {"plan", NULL},        {"status", NULL},     {"box", "{\"keep_variables\": true}"},
};

START_TEST(other_verbs_leave_the_ssh_agent_alone)
{
    start_with_first_agent();
    request_do(bystanders[_i].operation, bystanders[_i].fields);
    test_daemon_trust("ssh: {forwardAgent: true}\nidle: 2h\n");
    ck_assert(reaches(test_daemon_vm_name(), &first_agent));
}

START_TEST(a_vm_that_ssh_started_keeps_its_ssh_agent)
{
    start_agent(&first_agent, "first.sock");
    test_daemon_trust("ssh: {forwardAgent: true}\n");
    AUTO_FREE char *fields = text_format("{\"connect\": true, %s", first_agent.settings + 1);
    request_do("ssh", fields);
    request_do("grant", ALLOW_HOST);
    ck_assert(reaches(test_daemon_vm_name(), &first_agent));
}

START_TEST(a_run_has_its_own_ssh_agent)
{
    start_with_first_agent();
    const struct test_run run = begin_run(second_agent.settings);
    ck_assert(reaches(run.vm_name, &second_agent));
    ck_assert(reaches(test_daemon_vm_name(), &first_agent));
    json_decref(end_run(&run));
}

static bool file_has(const char *path, const char *part)
{
    AUTO_FREE char *text = file_text(path);
    return strstr(text, part) != NULL;
}

START_TEST(up_env_and_box_choose_the_ssh_agent)
{
    start_with_first_agent();
    request_do(choosing_operations[_i], second_agent.settings);
    ck_assert(reaches(test_daemon_vm_name(), &second_agent));

    /* A later yardd must find it too. */
    const struct project project = test_daemon_project();
    AUTO_FREE char *path = project_file(&project, "runtime.json");
    WAIT_UNTIL(file_has(path, "second.sock"));
}

START_TEST(a_choice_is_stored_while_the_vm_sleeps)
{
    start_with_first_agent();
    test_daemon_trust("ssh: {forwardAgent: true}\nidle: 1s\n");
    WAIT_UNTIL(status_is("state", "sleeping"));
    request_do("env", second_agent.settings);
    const struct project project = test_daemon_project();
    AUTO_FREE char *path = project_file(&project, "runtime.json");
    WAIT_UNTIL(file_has(path, "second.sock"));
    ck_assert(status_is("state", "sleeping"));
}

START_TEST(a_config_without_the_ssh_agent_takes_it_away)
{
    start_with_first_agent();
    test_daemon_trust("ssh: {forwardAgent: false}\n");
    ck_assert(!reaches(test_daemon_vm_name(), &first_agent));
}

START_TEST(other_verbs_leave_the_size_of_the_next_start_alone)
{
    request_do("up", "{\"settings\": {\"YARD_MEMORY\": \"768MiB\"}}");
    request_do("grant", DENY_HOST);
    fake_crash(test_daemon_vm_name());
    WAIT_UNTIL(status_is("reason", "started again after a crash"));
    ck_assert_uint_eq(fake_last_memory(), 768 * MIB);
}

START_TEST(the_proxy_follows_the_chosen_variables)
{
    AUTO_PLAN struct plan *plan = plan_new();
    AUTO_TEXT_LIST struct text_list variables = {0};
    text_list_add(&variables, "HTTPS_PROXY=http://upper.test");
    text_list_add(&variables, "https_proxy=http://lower.test");
    text_list_add(&variables, "http_proxy=");
    text_list_add(&variables, "HTTP_PROXY=http://plain.test");
    const struct grant_list grants = {0};
    const struct policy_view with = {1, plan, &grants, &variables};
    const struct policy_view without = {1, plan, &grants, &(struct text_list){0}};
    AUTO_EGRESS_RULES struct egress_rules rules = {0};
    policy_scope_apply(&policy_scope_whole, &with, &rules);
    ck_assert_str_eq(rules.proxy.https, "http://lower.test");
    ck_assert_str_eq(rules.proxy.http, "http://plain.test");
    ck_assert_ptr_null(rules.proxy.all);
    ck_assert(!policy_views_agree(&with, &without));
}

START_TEST(a_new_egress_process_gets_the_latest_rules)
{
    test_daemon_trust(WIDE);
    request_do("up", NULL);
    request_do("grant", DENY_HOST);
    const pid_t egress = (pid_t)status_count("egress.pid");
    ck_assert_int_gt(egress, 1);
    ck_assert_int_eq(kill(egress, SIGKILL), 0);
    WAIT_UNTIL(status_count("egress.restarts") == 1 && status_is("egress.state", "up"));
    ck_assert(host_is_refused());
    ck_assert_uint_eq(fake_calls(FAKE_START), 1);
}

TEST_GROUP(live_policy)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, a_grant_holds_on_the_host_and_in_the_guest_when_it_returns);
    tcase_add_test(tests, the_probes_of_verify_are_not_logged);
    tcase_add_test(tests, a_grant_runs_out);
    tcase_add_test(tests, only_a_change_makes_a_generation);
    ADD_TABLE(tests, a_slow_request_cannot_bring_an_older_config_back, choosing_operations);
    tcase_add_test(tests, a_denial_does_not_wait_for_a_start_and_holds_in_it);
    tcase_add_test(tests, ls_has_a_run_for_as_long_as_its_vm_lasts);
    tcase_add_test(tests, a_denial_and_a_narrower_config_reach_a_run);
    tcase_add_test(tests, a_run_never_gets_a_wider_mode);
    tcase_add_test(tests, a_denial_reaches_a_builder);
    ADD_TABLE(tests, other_verbs_leave_the_ssh_agent_alone, bystanders);
    tcase_add_test(tests, a_vm_that_ssh_started_keeps_its_ssh_agent);
    tcase_add_test(tests, a_choice_is_stored_while_the_vm_sleeps);
    tcase_add_test(tests, a_run_has_its_own_ssh_agent);
    ADD_TABLE(tests, up_env_and_box_choose_the_ssh_agent, choosing_operations);
    tcase_add_test(tests, a_config_without_the_ssh_agent_takes_it_away);
    tcase_add_test(tests, other_verbs_leave_the_size_of_the_next_start_alone);
    tcase_add_test(tests, the_proxy_follows_the_chosen_variables);
    tcase_add_test(tests, a_new_egress_process_gets_the_latest_rules);
}
