/* The multiplexer, over a socket pair in one process. */
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/exchange.h"
#include "common/loop/loop.h"
#include "common/loop/mux.h"
#include "common/text.h"
#include "common/units.h"
#include "tests/unit/suites.h"

static struct mux *client, *server;
static struct stream *stalled;
static const char *loss;
static ssize_t echoed;
static int notes;

static void echo(void *context, struct stream *stream, const struct buffer *content)
{
    stream_write(stream, content->data, content->length);
    stream_release(stream);
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    notes += text_equal(target, "note");
    if (text_equal(target, "echo"))
        exchange_read(stream, 16 * MIB, 60000, echo, NULL);
    else if (text_equal(target, "stall"))
        stalled = stream;
    else
        stream_close(stream);
}

static void on_lost(void *context, const char *reason)
{
    loss = reason;
    mux_free(*(struct mux **)context);
    uv_stop(loop_get());
}

static void on_echoed(void *context, struct stream *stream, const struct buffer *content)
{
    echoed = content ? (ssize_t)content->length : -1;
    stream_close(stream);
    uv_stop(loop_get());
}

/* Gives the client's end. */
static int open_server(void)
{
    static const struct mux_handler handler = {on_opened, on_lost};
    int ends[2];
    loop_open();
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    server = mux_new(stream_from_fd(ends[0]), NULL, 16, &handler, &server);
    return ends[1];
}

static void open_pair(void)
{
    static const struct mux_handler handler = {NULL, on_lost};
    client = mux_new(stream_from_fd(open_server()), NULL, 16, &handler, &client);
}

static struct stream *send_zeros(const char *target, size_t length)
{
    AUTO_FREE char *zeros = memory_new(length);
    struct stream *stream = mux_open(client, target);
    stream_write(stream, zeros, length);
    stream_finish(stream);
    return stream;
}

static ssize_t round_trip(const char *target, size_t length)
{
    exchange_read(send_zeros(target, length), 16 * MIB, 60000, on_echoed, NULL);
    uv_run(loop_get(), UV_RUN_DEFAULT);
    return echoed;
}

START_TEST(a_stalled_stream_holds_a_window_and_stalls_no_other)
{
    open_pair();
    const struct stream *stuck = send_zeros("stall", 4 * MIB);
    ck_assert_int_eq(round_trip("echo", 8 * MIB), 8 * MIB);
    ck_assert_ptr_nonnull(stalled);
    ck_assert_uint_eq(stuck->unsent.length, 4 * MIB - 512 * KIB);
}

START_TEST(thousands_of_resets_leave_the_connection_up)
{
    open_pair();
    for (int i = 0; i < 3000; i++) {
        ck_assert_int_eq(round_trip("refused", 1), -1);
        struct stream *abandoned = mux_open(client, "refused");
        uv_run(loop_get(), UV_RUN_NOWAIT);
        stream_close(abandoned);
    }
    ck_assert_int_eq(round_trip("echo", 5), 5);
    ck_assert_ptr_null(loss);
}

START_TEST(a_finished_stream_arrives_though_its_reset_comes_in_the_same_read)
{
    static const struct mux_handler handler = {NULL, on_lost};
    char bytes[4096];
    int held[2];
    const int to_server = open_server();
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, held), 0);
    client = mux_new(stream_from_fd(held[0]), NULL, 16, &handler, &client);
    stream_release(mux_open(client, "note"));
    for (int i = 0; i < 10; i++)
        uv_run(loop_get(), UV_RUN_NOWAIT);
    const ssize_t length = read(held[1], bytes, sizeof(bytes));
    ck_assert_int_eq(write(to_server, bytes, (size_t)length), length);
    for (int i = 0; i < 10; i++)
        uv_run(loop_get(), UV_RUN_NOWAIT);
    ck_assert_int_eq(notes, 1);
}

START_TEST(garbage_ends_the_connection)
{
    static const char garbage[] = "yard-waiting, and no HTTP/2 at all\n";
    AUTO_CLOSE int fd = open_server();
    ck_assert_int_gt(write(fd, garbage, sizeof(garbage)), 0);
    uv_run(loop_get(), UV_RUN_DEFAULT);
    ck_assert_ptr_nonnull(loss);
}

TEST_GROUP(stream)
{
    tcase_add_test(tests, a_stalled_stream_holds_a_window_and_stalls_no_other);
    tcase_add_test(tests, thousands_of_resets_leave_the_connection_up);
    tcase_add_test(tests, a_finished_stream_arrives_though_its_reset_comes_in_the_same_read);
    tcase_add_test(tests, garbage_ends_the_connection);
}
