/* A VM's ports on the host's loopback, driven by made-up reports. No guest is connected. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/text.h"
#include "daemon/forward/forwards.h"
#include "tests/unit/suites.h"

enum {
    FIRST_OF_MANY = 10000
};

struct project_ports {
    struct agent_connection *agent;
    struct forwards *forwards;
    struct plan *plan;
    unsigned changes;
};

static struct project_ports shop, blog;
static uint16_t spare; /* a port that nothing on the host has */

static void on_connection(void *context, bool opened)
{
}

static void on_notice(void *context, const char *text)
{
    ck_abort_msg("unexpected notice: %s", text);
}

static void on_changed(void *context)
{
    struct project_ports *project = context;
    project->changes++;
}

static int listen_on(uint16_t port)
{
    struct address loopback;
    address_parse("127.0.0.1", &loopback);
    return address_listen(&loopback, port, TRANSPORT_TCP);
}

static bool is_taken(uint16_t port)
{
    AUTO_CLOSE int fd = listen_on(port);
    return fd < 0;
}

static void open_project(struct project_ports *project, const char *path)
{
    static const struct agent_connection_handler unconnected = {0};
    static const struct forwards_handler handler = {on_connection, on_notice, on_changed};
    project->agent = agent_connection_new("/dev/null", &unconnected, NULL);
    project->forwards = forwards_new(project->agent, &handler, project);
    project->plan = plan_new();
    project->plan->ports.forwarded = true;
    free(project->plan->ports.bind);
    project->plan->ports.bind = text_copy("127.0.0.1");
    text_store(project->plan->project.path, sizeof(project->plan->project.path), path);
}

/* Applies a copy of the project's plan, so that the test can go on changing it. */
static void configure(struct project_ports *project)
{
    AUTO_PLAN struct plan *copy = plan_copy(project->plan);
    forwards_configure(project->forwards, copy);
}

static void set_up(void)
{
    struct sockaddr_in bound = {0};
    AUTO_CLOSE int fd = listen_on(0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)}), 0);
    spare = ntohs(bound.sin_port);
    loop_open();
    open_project(&shop, "/srv/shop");
    open_project(&blog, "/srv/blog");
    configure(&shop);
    configure(&blog);
}

static void close_project(struct project_ports *project)
{
    forwards_free(project->forwards);
    agent_connection_free(project->agent);
    plan_release(project->plan);
    *project = (struct project_ports){0};
}

static void tear_down(void)
{
    close_project(&shop);
    close_project(&blog);
}

/* Takes over `listeners`. */
static void report_list(const struct project_ports *project, int sequence, json_t *listeners)
{
    json_auto_t *message = json_pack("{si so}", "sequence", sequence, "listeners", listeners);
    forwards_update(project->forwards, message);
}

static void report_range(const struct project_ports *project, unsigned first, unsigned count)
{
    json_t *listeners = json_array();
    for (unsigned port = first; port < first + count; port++)
        json_array_append_new(listeners, json_sprintf("tcp 0.0.0.0 %u", port));
    report_list(project, 0, listeners);
}

static size_t count_ports(const struct project_ports *project)
{
    const struct port_statuses list = forwards_list(project->forwards);
    free(list.items);
    return list.count;
}

static struct port_status port_at(const struct project_ports *project, size_t index)
{
    const struct port_statuses list = forwards_list(project->forwards);
    ck_assert_uint_lt(index, list.count);
    const struct port_status status = list.items[index];
    free(list.items);
    return status;
}

static struct endpoint tcp_port(uint16_t port)
{
    return (struct endpoint){.transport = TRANSPORT_TCP, .host = "0.0.0.0", .port = port};
}

/* So that a test of many ports takes only one of the host's. */
static void remap_many_to_spare(unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        plan_add_remap(&shop.plan->ports.remap, FIRST_OF_MANY + i, spare);
    configure(&shop);
}

START_TEST(a_port_is_open_while_the_guest_reports_it)
{
    report_range(&shop, spare, 1);
    const struct port_status status = port_at(&shop, 0);
    ck_assert_uint_eq(status.guest_port, spare);
    ck_assert_uint_eq(status.host_port, spare);
    ck_assert_str_eq(status.host_addresses[0].text, "127.0.0.1");
    ck_assert(is_taken(spare));
    ck_assert(forwards_hold_port(TRANSPORT_TCP, spare));
    ck_assert(!forwards_hold_port(TRANSPORT_UDP, spare));
    ck_assert(!forwards_port_is_free(blog.forwards, spare));
    ck_assert_uint_eq(shop.changes, 1);

    report_range(&shop, spare, 0);
    ck_assert(!is_taken(spare));
    ck_assert(!forwards_hold_port(TRANSPORT_TCP, spare));
    ck_assert_uint_eq(forwards_port_openings(TRANSPORT_TCP, spare), 1);
    while (shop.changes < 2)
        uv_run(loop_get(), UV_RUN_ONCE);
}

START_TEST(a_guarded_port_is_given_up_and_opens_again_once_the_guard_ends)
{
    report_range(&shop, spare, 1);
    forwards_guard_ports(&(struct port_list){&spare, 1});
    uv_run(loop_get(), UV_RUN_NOWAIT);
    ck_assert(!is_taken(spare));
    ck_assert_uint_eq(port_at(&shop, 0).host_address_count, 0);
    ck_assert(!forwards_port_is_free(blog.forwards, spare));
    forwards_guard_ports(&(struct port_list){0});
    while (!forwards_hold_port(TRANSPORT_TCP, spare))
        uv_run(loop_get(), UV_RUN_ONCE);
}

START_TEST(an_older_report_changes_nothing)
{
    report_list(&shop, 7, json_pack("[o]", json_sprintf("tcp :: %u", spare)));
    report_list(&shop, 6, json_array());
    ck_assert_uint_eq(count_ports(&shop), 1);
    /* An agent that has started again counts from the beginning. */
    forwards_follow(shop.forwards);
    report_list(&shop, 1, json_array());
    ck_assert_uint_eq(count_ports(&shop), 0);
}

START_TEST(the_list_is_sorted_and_leaves_out_nonsense_and_repeats)
{
    remap_many_to_spare(2);
    report_list(&shop, 0,
                json_pack("[s s s s s s s i s]", "udp :: 10001", "tcp :: 10001",
                          "tcp 0.0.0.0 10001", "tcp shop.test 10002", "tcp :: 0", "tcp :: 65536",
                          "sctp :: 10002", 10002, "tcp :: 10000"));
    ck_assert_uint_eq(count_ports(&shop), 3);
    ck_assert_uint_eq(port_at(&shop, 0).guest_port, 10000);
    ck_assert_uint_eq(port_at(&shop, 1).guest_port, 10001);
    ck_assert_int_eq(port_at(&shop, 1).transport, TRANSPORT_TCP);
    ck_assert_int_eq(port_at(&shop, 2).transport, TRANSPORT_UDP);
}

START_TEST(remap_and_ignore_decide_the_host_port)
{
    plan_add_remap(&shop.plan->ports.remap, 80, spare);
    port_list_add(&shop.plan->ports.ignore, 81);
    configure(&shop);
    report_range(&shop, 80, 2);
    ck_assert_uint_eq(count_ports(&shop), 1);
    ck_assert_uint_eq(port_at(&shop, 0).guest_port, 80);
    ck_assert_uint_eq(port_at(&shop, 0).host_port, spare);

    struct forwards_claim claim;
    const struct endpoint ignored = tcp_port(81);
    ck_assert_int_eq(forwards_claim(shop.forwards, &ignored, &claim), 0);
    ck_assert_uint_eq(claim.host_port, 0);
    ck_assert(!forwards_port_is_free(shop.forwards, 81));
}

START_TEST(only_other_port_settings_close_the_ports)
{
    report_range(&shop, spare, 1);
    shop.plan->cpus++;
    configure(&shop);
    ck_assert(is_taken(spare));

    shop.plan->ports.forwarded = false;
    configure(&shop);
    ck_assert_uint_eq(shop.changes, 2);
    report_range(&shop, spare, 1);
    ck_assert(!is_taken(spare));

    report_range(&blog, spare, 1);
    forwards_configure(blog.forwards, NULL);
    ck_assert(!is_taken(spare));
}

START_TEST(a_port_that_moves_to_the_guests_loopback_leaves_the_bind_address)
{
    free(shop.plan->ports.bind);
    shop.plan->ports.bind = text_copy("127.0.0.2");
    configure(&shop);
    report_range(&shop, spare, 1);
    const struct port_status before = port_at(&shop, 0);
    ck_assert_str_eq(before.host_addresses[0].text, "127.0.0.2");
    report_list(&shop, 0, json_pack("[o]", json_sprintf("tcp 127.0.0.1 %u", spare)));
    const struct port_status after = port_at(&shop, 0);
    ck_assert_str_eq(after.host_addresses[0].text, "127.0.0.1");
}

/* Another address of the loopback stands for one that other machines reach. */
#define BIND_ADDRESS "127.0.0.2"

static bool listens_on_bind_address(uint16_t port)
{
    struct address address;
    address_parse(BIND_ADDRESS, &address);
    AUTO_CLOSE int fd = address_listen(&address, port, TRANSPORT_TCP);
    return fd < 0;
}

static void use_bind_address(void)
{
    free(shop.plan->ports.bind);
    shop.plan->ports.bind = text_copy(BIND_ADDRESS);
    configure(&shop);
}

START_TEST(a_claim_does_not_keep_a_loopback_server_on_the_bind_address)
{
    use_bind_address();
    const struct endpoint port = tcp_port(spare);
    struct forwards_claim claim;
    ck_assert_int_eq(forwards_claim(shop.forwards, &port, &claim), 0);
    ck_assert(listens_on_bind_address(spare));
    report_list(&shop, 0, json_pack("[o]", json_sprintf("tcp 127.0.0.1 %u", spare)));
    ck_assert(!listens_on_bind_address(spare));
    ck_assert(is_taken(spare));
}

START_TEST(a_full_step_does_not_keep_a_loopback_server_on_the_bind_address)
{
    use_bind_address();
    remap_many_to_spare(FORWARDS_CHANGES_A_STEP);
    report_range(&shop, FIRST_OF_MANY, FORWARDS_CHANGES_A_STEP);
    ck_assert(listens_on_bind_address(spare));
    report_list(&shop, 0, json_pack("[o]", json_sprintf("tcp ::1 %u", FIRST_OF_MANY)));
    ck_assert(!listens_on_bind_address(spare));
    while (!is_taken(spare))
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert(!listens_on_bind_address(spare));
}

START_TEST(a_claim_for_a_name_opens_nothing)
{
    use_bind_address();
    const struct endpoint port = {.transport = TRANSPORT_TCP, .host = "localhost", .port = spare};
    struct forwards_claim claim;
    ck_assert_int_eq(forwards_claim(shop.forwards, &port, &claim), EINVAL);
    ck_assert_uint_eq(count_ports(&shop), 0);
}

START_TEST(a_port_that_the_host_has_is_noted_and_opens_once_it_is_free)
{
    const int holder = listen_on(spare);
    report_range(&shop, spare, 1);
    const struct port_status clash = port_at(&shop, 0);
    ck_assert_uint_eq(clash.host_port, 0);
    assert_has(clash.note, strerror(EADDRINUSE));
    close(holder);
    while (shop.changes < 2)
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert_uint_eq(port_at(&shop, 0).host_port, spare);
}

START_TEST(claims_keep_a_port_open_until_the_last_is_given_up)
{
    struct forwards_claim claim;
    const struct endpoint port = tcp_port(spare);
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(forwards_claim(shop.forwards, &port, &claim), 0);
    ck_assert_uint_eq(claim.host_port, spare);
    ck_assert(!claim.listening);
    report_range(&shop, spare, 0);
    forwards_unclaim(shop.forwards, &port);
    ck_assert(is_taken(spare));
    forwards_unclaim(shop.forwards, &port);
    ck_assert(!is_taken(spare));
}

START_TEST(a_claimed_port_stays_open_if_the_guest_listens)
{
    struct forwards_claim claim;
    const struct endpoint port = tcp_port(spare);
    report_range(&shop, spare, 1);
    ck_assert_int_eq(forwards_claim(shop.forwards, &port, &claim), 0);
    ck_assert(claim.listening);
    forwards_unclaim(shop.forwards, &port);
    ck_assert(is_taken(spare));
}

START_TEST(a_refused_claim_names_the_project_that_has_the_port)
{
    struct forwards_claim claim;
    const struct endpoint port = tcp_port(spare);
    report_range(&blog, spare, 1);
    ck_assert_int_eq(forwards_claim(shop.forwards, &port, &claim), EADDRINUSE);
    ck_assert_str_eq(claim.holder, "the yard project blog (/srv/blog)");
    ck_assert_uint_eq(count_ports(&shop), 0);
    ck_assert(forwards_hold_port(TRANSPORT_TCP, spare));
    free(claim.holder);
}

START_TEST(a_flood_of_reports_gets_one_step_of_work)
{
    enum {
        COUNT = 3 * FORWARDS_CHANGES_A_STEP
    };
    remap_many_to_spare(2 * COUNT);
    for (int i = 0; i < 100; i++) {
        report_range(&shop, FIRST_OF_MANY, COUNT);
        ck_assert_uint_eq(count_ports(&shop), FORWARDS_CHANGES_A_STEP);
        report_range(&shop, FIRST_OF_MANY + COUNT, COUNT);
        ck_assert_uint_eq(port_at(&shop, 0).guest_port, FIRST_OF_MANY);
    }
    ck_assert_uint_eq(shop.changes, 1);

    /* The last report comes true all the same. */
    while (count_ports(&shop) < COUNT)
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert_uint_eq(port_at(&shop, 0).guest_port, FIRST_OF_MANY + COUNT);
}

START_TEST(a_vm_gets_no_more_ports_than_the_limit)
{
    struct forwards_claim claim;
    remap_many_to_spare(FORWARDS_LIMIT + 1);
    report_range(&shop, FIRST_OF_MANY, FORWARDS_LIMIT + 1);
    while (count_ports(&shop) < FORWARDS_LIMIT)
        uv_run(loop_get(), UV_RUN_ONCE);
    /* This lets a step with room for more changes go by. */
    uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert_uint_eq(count_ports(&shop), FORWARDS_LIMIT);
    const struct endpoint another = tcp_port(FIRST_OF_MANY + FORWARDS_LIMIT);
    ck_assert_int_eq(forwards_claim(shop.forwards, &another, &claim), EMFILE);
}

TEST_GROUP(forwards)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_port_is_open_while_the_guest_reports_it);
    tcase_add_test(tests, a_guarded_port_is_given_up_and_opens_again_once_the_guard_ends);
    tcase_add_test(tests, an_older_report_changes_nothing);
    tcase_add_test(tests, the_list_is_sorted_and_leaves_out_nonsense_and_repeats);
    tcase_add_test(tests, remap_and_ignore_decide_the_host_port);
    tcase_add_test(tests, only_other_port_settings_close_the_ports);
    tcase_add_test(tests, a_port_that_moves_to_the_guests_loopback_leaves_the_bind_address);
    tcase_add_test(tests, a_claim_does_not_keep_a_loopback_server_on_the_bind_address);
    tcase_add_test(tests, a_full_step_does_not_keep_a_loopback_server_on_the_bind_address);
    tcase_add_test(tests, a_claim_for_a_name_opens_nothing);
    tcase_add_test(tests, a_port_that_the_host_has_is_noted_and_opens_once_it_is_free);
    tcase_add_test(tests, claims_keep_a_port_open_until_the_last_is_given_up);
    tcase_add_test(tests, a_claimed_port_stays_open_if_the_guest_listens);
    tcase_add_test(tests, a_refused_claim_names_the_project_that_has_the_port);
    tcase_add_test(tests, a_flood_of_reports_gets_one_step_of_work);
    tcase_add_test(tests, a_vm_gets_no_more_ports_than_the_limit);
}
