/* What a client of the engine sees on the wire, with the agent's relay before a scripted podman. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/io.h"
#include "common/text.h"
#include "guest/engine/connection.h"
#include "tests/unit/repair_bench.h"
#include "tests/unit/suites.h"

#define GELF "{\"HostConfig\":{\"LogConfig\":{\"Type\":\"gelf\"}}}"
#define REFUSED_HEAD "POST /containers/create HTTP/1.1\r\nContent-Length: 44\r\n"

static struct engine_sockets sockets;
static struct stream *client;
static struct buffer heard;
static bool ended;

static void on_data(void *context, const char *data, size_t length)
{
    buffer_add(&heard, data, length);
}

static void on_end(void *context)
{
    ended = true;
}

static void connect_client(const char *podman, const char *builder)
{
    static const struct stream_handler handler = {on_data, on_end, NULL, on_end};
    int ends[2];
    loop_open();
    bench_podman_answers("GET /_ping", 200, "pong");
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    sockets = (struct engine_sockets){podman, builder};
    connection_serve(stream_from_fd(ends[0]), &sockets);
    client = stream_from_fd(ends[1]);
    stream_attach(client, &handler, NULL);
}

static void say_and_await(const char *text, const char *expected)
{
    stream_write(client, text, strlen(text));
    while (!strstr(buffer_text(&heard), expected) && !ended)
        uv_run(loop_get(), UV_RUN_ONCE);
    assert_has(buffer_text(&heard), expected);
}

START_TEST(a_held_request_is_invited_to_send_its_body)
{
    connect_client(bench_podman_socket(), "/absent");
    bench_podman_answers("POST /containers/create", 201, "{'Id':'made'}");
    say_and_await("POST /containers/create HTTP/1.1\r\nExpect: 100-continue\r\n"
                  "Transfer-Encoding: chunked\r\n\r\n",
                  "HTTP/1.1 100 Continue\r\n\r\n");
    say_and_await("d\r\n{\"Image\":\"x\"}\r\n0\r\n\r\n", "made");
    assert_json(bench_podman_received("POST *"), "Image", "'docker.io/library/x'");
}

START_TEST(a_refusal_keeps_the_connection_for_the_next_request)
{
    connect_client(bench_podman_socket(), "/absent");
    say_and_await(REFUSED_HEAD "\r\n" GELF "GET /_ping HTTP/1.1\r\n\r\n", "pong");
    ck_assert(text_starts(buffer_text(&heard), "HTTP/1.1 400 "));
}

static const char *const last_requests[] = {
    REFUSED_HEAD "Connection: close\r\n\r\n" GELF,
    "POST /containers/create HTTP/1.0\r\nContent-Length: 44\r\n\r\n" GELF,
};

START_TEST(a_refusal_closes_the_connection_if_asked)
{
    connect_client(bench_podman_socket(), "/absent");
    say_and_await(last_requests[_i], "cannot send logs");
    assert_has(buffer_text(&heard), "Connection: close");
    while (!ended)
        uv_run(loop_get(), UV_RUN_ONCE);
}

START_TEST(buildkit_requests_go_to_the_builder)
{
    /* Here podman is a socket that never answers, and the script plays the builder. */
    AUTO_FREE char *silent = text_format("%s.silent", bench_podman_socket());
    AUTO_CLOSE int listener = io_listen(silent, 0600);
    connect_client(silent, bench_podman_socket());
    unlink(silent);
    bench_podman_answers("POST /v1.44/grpc", 200, "builder");
    say_and_await("POST /v1.44/grpc HTTP/1.1\r\n\r\n", "builder");
}

START_TEST(a_server_that_speaks_unasked_is_cut_off)
{
    AUTO_FREE char *path = text_format("%s.early", bench_podman_socket());
    AUTO_CLOSE int listener = io_listen(path, 0600);
    connect_client(path, "/absent");
    unlink(path);
    AUTO_CLOSE int server = accept(listener, NULL, NULL);
    ck_assert_int_eq(io_write(server, "early", strlen("early")), 0);
    while (!ended && !heard.length)
        uv_run(loop_get(), UV_RUN_ONCE);
    ck_assert_str_eq(buffer_text(&heard), "");
}

static int connect_to_script(const char *registry)
{
    ck_assert_str_eq(registry, "a.test");
    return io_connect(bench_podman_socket(), IO_NONBLOCKING);
}

START_TEST(a_pull_goes_to_the_service_for_its_registry_and_the_next_request_does_not)
{
    AUTO_FREE char *usual = text_format("%s.usual", bench_podman_socket());
    AUTO_CLOSE int listener = io_listen(usual, 0600);
    connect_client(usual, "/absent");
    AUTO_CLOSE int unused = accept(listener, NULL, NULL);
    sockets.connect_for_pull = connect_to_script;
    bench_podman_answers("POST /images/create*", 200, "pulled");
    say_and_await("POST /images/create?fromImage=a.test/b HTTP/1.1\r\n\r\n", "pulled");
    say_and_await("GET /_ping HTTP/1.1\r\n\r\n", "");
    struct pollfd waiting = {.fd = listener, .events = POLLIN};
    while (poll(&waiting, 1, 0) == 0 && !ended && !strstr(buffer_text(&heard), "pong"))
        uv_run(loop_get(), UV_RUN_ONCE);
    unlink(usual);
    ck_assert_int_eq(waiting.revents, POLLIN);
}

TEST_GROUP(engine_connection)
{
    tcase_add_test(tests, a_held_request_is_invited_to_send_its_body);
    tcase_add_test(tests, a_refusal_keeps_the_connection_for_the_next_request);
    ADD_TABLE(tests, a_refusal_closes_the_connection_if_asked, last_requests);
    tcase_add_test(tests, buildkit_requests_go_to_the_builder);
    tcase_add_test(tests,
                   a_pull_goes_to_the_service_for_its_registry_and_the_next_request_does_not);
    tcase_add_test(tests, a_server_that_speaks_unasked_is_cut_off);
}
