/* Connections to a VM's port, at their limit. The guest is a fake one, which holds each open. */
#include <errno.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "daemon/forward/port_listener.h"
#include "tests/unit/fake/guest.h"
#include "tests/unit/suites.h"

enum {
    LIMIT = 2
};

#define RUN_UNTIL(condition)                                                                       \
    do {                                                                                           \
        mark_point();                                                                              \
        while (!(condition))                                                                       \
            uv_run(loop_get(), UV_RUN_ONCE);                                                       \
    } while (0)

static const struct endpoint tcp_server = {.transport = TRANSPORT_TCP, .host = "::", .port = 80};
static const struct endpoint udp_server = {.transport = TRANSPORT_UDP, .host = "::", .port = 80};
static struct port_listener_route route;
static struct port_listener *listener;
static struct address loopback;
static uint16_t port;
static unsigned began, ended;

static int dial(void *context)
{
    return fake_guest_connect("shop", CHANNEL_CONTROL);
}

static int dial_nothing(void *context)
{
    return -1;
}

static void on_connection(void *context, bool opened)
{
    ++*(opened ? &began : &ended);
}

static uint16_t find_free_port(void)
{
    struct sockaddr_in bound = {0};
    AUTO_CLOSE int fd = address_listen(&loopback, 0, TRANSPORT_TCP);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)}), 0);
    return ntohs(bound.sin_port);
}

static void set_up(void)
{
    static const struct agent_connection_handler handler = {dial, dial_nothing, dial_nothing};
    loop_open();
    address_parse("127.0.0.1", &loopback);
    route = (struct port_listener_route){
        .agent = agent_connection_new("/dev/null", &handler, NULL),
        .connection = on_connection,
        .streams_left = LIMIT,
    };
    TAILQ_INIT(&route.waiting);
    agent_connection_connect(route.agent, -1);
    RUN_UNTIL(agent_connection_is_up(route.agent));
    port = find_free_port();
    listener = port_listener_open("127.0.0.1", port, &tcp_server, &route);
    ck_assert_ptr_nonnull(listener);
}

static void tear_down(void)
{
    port_listener_free(listener);
    agent_connection_free(route.agent);
    RUN_UNTIL(ended == began);
    ck_assert_uint_eq(route.streams_left, LIMIT);
}

static int connect_client(void)
{
    const int fd = address_connect(&loopback, port, TRANSPORT_TCP);
    ck_assert_int_ge(fd, 0);
    return fd;
}

START_TEST(connections_past_the_limit_wait_their_turn)
{
    int clients[LIMIT + 2];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = connect_client();
    RUN_UNTIL(port_listener_is_waiting(listener) || began > LIMIT);
    ck_assert_uint_eq(began, LIMIT);

    close(clients[0]);
    RUN_UNTIL(ended == 1 && port_listener_is_waiting(listener));
    ck_assert_uint_eq(began, LIMIT + 1);

    close(clients[1]);
    RUN_UNTIL(ended == 2);
    ck_assert_uint_eq(began, LIMIT + 2);
    ck_assert(!port_listener_is_waiting(listener));
}

START_TEST(a_waiting_client_is_reset_when_its_port_closes)
{
    char byte;
    for (size_t i = 0; i < LIMIT; i++)
        connect_client();
    AUTO_CLOSE int last = connect_client();
    RUN_UNTIL(port_listener_is_waiting(listener));
    port_listener_free(listener);
    listener = NULL;
    ck_assert_int_eq(read(last, &byte, 1), -1);
    ck_assert_int_eq(errno, ECONNRESET);
}

START_TEST(udp_senders_count_towards_the_limit)
{
    struct port_listener *udp = port_listener_open("127.0.0.1", port, &udp_server, &route);
    ck_assert_ptr_nonnull(udp);
    for (size_t i = 0; i < LIMIT; i++)
        ck_assert_int_eq(write(address_connect(&loopback, port, TRANSPORT_UDP), "x", 1), 1);
    RUN_UNTIL(route.streams_left == 0);
    AUTO_CLOSE int client = connect_client();
    ck_assert_int_ge(client, 0);
    RUN_UNTIL(port_listener_is_waiting(listener));
    ck_assert_uint_eq(began, 0);
    port_listener_free(udp);
    ck_assert_uint_eq(began, 1);
}

TEST_GROUP(port_listener)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, connections_past_the_limit_wait_their_turn);
    tcase_add_test(tests, a_waiting_client_is_reset_when_its_port_closes);
    tcase_add_test(tests, udp_senders_count_towards_the_limit);
}
