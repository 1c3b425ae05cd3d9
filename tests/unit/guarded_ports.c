/* `guard-port`, with real egress processes. All that they dial is the test's own, on the loopback.
 */
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "common/loop/listener.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/policy/guarded_ports.h"
#include "egress/current_rules.h"
#include "egress/destination.h"
#include "store/home.h"
#include "tests/unit/fake/daemon.h"

#define OWN_PAGE "the port of yard's own page"

static struct error error;
static int page;
static unsigned port;
static atomic_uint visits;

static void set_up(void)
{
    struct address loopback;
    struct sockaddr_in bound = {0};
    test_daemon_set_up();
    address_parse("127.0.0.1", &loopback);
    page = address_listen(&loopback, 0, TRANSPORT_TCP);
    ck_assert_int_eq(getsockname(page, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)}), 0);
    port = ntohs(bound.sin_port);
}

static void on_visit(void *context, int fd)
{
    visits++;
    close(fd);
}

static void serve_page(void *context)
{
    listener_new(page, on_visit, NULL);
}

static void start(void)
{
    test_daemon_start();
    loop_call(serve_page, NULL);
}

static void bring_up_with_host_port(void)
{
    AUTO_FREE char *config = text_format("network: {mode: open, hostPorts: [%u]}\n", port);
    test_daemon_trust(config);
    request_do("up", NULL);
}

static void guard(void)
{
    AUTO_FREE char *fields = text_format("{\"port\": %u}", port);
    request_do("guard-port", fields);
}

static bool reaches(const char *vm_name, const char *host)
{
    const unsigned before = visits;
    AUTO_FREE char *target = text_format("tcp %s %u", host, port);
    fake_guest_ask_egress(vm_name, target);
    return visits > before;
}

static bool reaches_page(void)
{
    return reaches(test_daemon_vm_name(), GUEST_HOST_NAME);
}

static void assert_refusal_is_explained(const char *host)
{
    json_auto_t *net = request_result("net", NULL);
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(net, "destinations"), index, entry) {
        if (!text_equal(json_text(entry, "host"), host) || json_flag(entry, "allowed"))
            continue;
        ck_assert_str_eq(json_text(entry, "reason"), OWN_PAGE);
        ck_assert(json_is_null(json_at(entry, "command")));
        assert_has(json_text(entry, "advice"), "no rule opens it");
        return;
    }
    ck_abort_msg("no refusal of %s is logged", host);
}

static char *guards_file(void)
{
    return text_format("%s/guarded-ports.json", home_places()->run);
}

START_TEST(a_guard_beats_every_way_to_open_a_host_port)
{
    start();
    bring_up_with_host_port();
    ck_assert(reaches_page());
    guard();
    ck_assert(!reaches_page());
    assert_refusal_is_explained(GUEST_HOST_NAME);
    AUTO_FREE char *fields = text_format("{\"port\": %u}", port);
    request_do("control-port", fields);
    ck_assert(!reaches_page());
}

static const char *const loopback_spellings[] = {"127.0.0.1", "::1", "localhost"};

START_TEST(no_hint_offers_to_open_the_page)
{
    start();
    guard();
    bring_up_with_host_port();
    ck_assert(!reaches(test_daemon_vm_name(), loopback_spellings[_i]));
    assert_refusal_is_explained(loopback_spellings[_i]);
}

START_TEST(a_guard_reaches_a_run)
{
    start();
    bring_up_with_host_port();
    AUTO_CLOSE int run = request_begin("run", NULL);
    json_auto_t *answer = request_answer(run);
    AUTO_FREE char *name = text_format(BACKEND_VM_PREFIX "%s", json_text(answer, "result.run"));
    ck_assert(reaches(name, GUEST_HOST_NAME));
    guard();
    ck_assert(!reaches(name, GUEST_HOST_NAME));
}

/* The listener plays the proxy, and is all that is dialled. */
START_TEST(a_proxy_is_never_asked_for_a_guarded_port)
{
    start();
    test_daemon_trust("network: {mode: open}\n");
    AUTO_FREE char *fields =
        text_format("{\"settings\": {\"all_proxy\": \"http://127.0.0.1:%u\", "
                    "\"ALL_PROXY\": \"\", \"no_proxy\": \"\", \"NO_PROXY\": \"\"}}",
                    port);
    request_do("up", fields);
    ck_assert(reaches(test_daemon_vm_name(), "203.0.113.5"));
    guard();
    ck_assert(!reaches(test_daemon_vm_name(), "203.0.113.5"));
}

static const struct {
    const char *address;
    bool host_owned;
    struct endpoint endpoint;
    enum policy_verdict verdict;
} judged[] = {
    {"192.168.1.2", true, {.host = "a.test", .port = 7000}, VERDICT_OWN_PAGE},
    {"::ffff:127.0.0.1", false, {.host = "a.test", .port = 7000}, VERDICT_OWN_PAGE},
    {"192.168.1.2", true, {.host = "a.test", .port = 7001}, VERDICT_ALLOWED},
    {"192.168.1.3", false, {.host = "a.test", .port = 7000}, VERDICT_ALLOWED},
    {"192.168.1.2",
     true,
     {.transport = TRANSPORT_UDP, .host = "a.test", .port = 7000},
     VERDICT_ALLOWED},
};

/* Nothing is dialled. */
START_TEST(a_granted_name_is_refused_only_where_it_leads_to_the_page)
{
    AUTO_EGRESS_RULES struct egress_rules rules = {.policy.mode = POLICY_OPEN};
    ck_assert_int_eq(policy_add(&rules.policy, "a.test:7000", POLICY_ALLOW, &error), 0);
    ck_assert_int_eq(policy_add(&rules.policy, "a.test:7001", POLICY_ALLOW, &error), 0);
    port_list_add(&rules.guarded_ports, 7000);
    current_rules_replace(&rules);
    struct destination destination = destination_of(&judged[_i].endpoint);
    destination.addresses.count = 1;
    destination.addresses.items[0].host_owned = judged[_i].host_owned;
    ck_assert(address_parse(judged[_i].address, &destination.addresses.items[0].address));
    ck_assert_int_eq(destination_judge_addresses(&destination), judged[_i].verdict);
}

static pid_t server;

/* It ends with the test, if not before. */
static void fork_server(void)
{
    int life[2];
    ck_assert_int_eq(pipe2(life, O_CLOEXEC), 0);
    server = fork();
    if (server == 0) {
        close(life[1]);
        _exit(read(life[0], &(char){0}, 1) != 0);
    }
    close(life[0]);
}

static void end_server(void)
{
    kill(server, SIGKILL);
    process_reap(server);
}

static void guard_for_server(void)
{
    bring_up_with_host_port();
    ck_assert_msg(guarded_ports_add(port, server, &error) == 0, "%s", error.message);
}

START_TEST(a_guard_outlasts_yardd_and_ends_with_its_process)
{
    fork_server();
    test_daemon_live_and_die(guard_for_server);
    start();
    WAIT_UNTIL(status_is("egress.state", "up"));
    ck_assert(!reaches_page());
    end_server();
    WAIT_UNTIL(reaches_page());
    AUTO_FREE char *path = guards_file();
    ck_assert(!file_exists(path));
}

START_TEST(another_process_with_the_same_pid_inherits_no_guard)
{
    AUTO_FREE char *path = guards_file();
    AUTO_FREE char *boot = system_boot_id();
    json_auto_t *stored = json_pack("{ss s[{si si si}]}", "boot", boot, "guards", "port", port,
                                    "pid", getpid(), "start", 1);
    ck_assert_int_eq(json_write_stored(path, 1, stored, &error), 0);
    start();
    bring_up_with_host_port();
    ck_assert(reaches_page());
}

static const char *const unreadable[] = {"{", "{\"version\": 2}", "{\"version\": 1}"};

static void recover_in_vain(void *path)
{
    ck_assert_int_eq(guarded_ports_recover(&error), -1);
    assert_has(error.message, (char *)path);
}

START_TEST(an_unreadable_file_is_refused_by_name_and_kept)
{
    start();
    AUTO_FREE char *path = guards_file();
    ck_assert_int_eq(file_write(path, unreadable[_i], 0600, &error), 0);
    loop_call(recover_in_vain, path);
    AUTO_FREE char *text = file_text(path);
    ck_assert_str_eq(text, unreadable[_i]);
}

START_TEST(a_guard_needs_a_port)
{
    start();
    request_fails("guard-port", NULL, "needs a `port`");
}

TEST_GROUP(guarded_ports)
{
    tcase_set_tags(tests, "threads");
    tcase_add_checked_fixture(tests, set_up, test_daemon_tear_down);
    tcase_add_test(tests, a_guard_beats_every_way_to_open_a_host_port);
    ADD_TABLE(tests, no_hint_offers_to_open_the_page, loopback_spellings);
    tcase_add_test(tests, a_guard_reaches_a_run);
    tcase_add_test(tests, a_proxy_is_never_asked_for_a_guarded_port);
    ADD_TABLE(tests, a_granted_name_is_refused_only_where_it_leads_to_the_page, judged);
    tcase_add_test(tests, a_guard_outlasts_yardd_and_ends_with_its_process);
    tcase_add_test(tests, another_process_with_the_same_pid_inherits_no_guard);
    ADD_TABLE(tests, an_unreadable_file_is_refused_by_name_and_kept, unreadable);
    tcase_add_test(tests, a_guard_needs_a_port);
}
