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
static struct stream *client_transport, *server_transport, *stalled;
static const char *loss;
static struct mux **lost_end;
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
    lost_end = context;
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
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    server_transport = stream_from_fd(ends[0]);
    server = mux_new(server_transport, NULL, 16, &handler, &server);
    return ends[1];
}

static void open_pair(void)
{
    static const struct mux_handler handler = {NULL, on_lost};
    client_transport = stream_from_fd(open_server());
    client = mux_new(client_transport, NULL, 16, &handler, &client);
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
    ck_assert_uint_eq(stuck->unsent.length, 4 * MIB - 64 * KIB);
}

static void stop_reading(void *context, const char *data, size_t length)
{
    stream_pause(context, true);
}

START_TEST(a_stream_that_has_carried_much_gets_a_wide_window)
{
    static const struct stream_handler handler = {stop_reading};
    open_pair();
    const struct stream *sender = send_zeros("stall", 4 * MIB);
    ck_assert_int_eq(round_trip("echo", MIB), MIB);
    stream_attach(stalled, &handler, stalled);
    ck_assert_int_eq(round_trip("echo", 8 * MIB), 8 * MIB);
    ck_assert_uint_eq(sender->unsent.length, 4 * MIB - 64 * KIB - 512 * KIB);
}

START_TEST(relays_hold_less_while_all_streams_together_hold_much)
{
    open_pair();
    const struct stream *small = send_zeros("stall", 1);
    ck_assert(!stream_is_backed_up(small));
    struct stream *large = send_zeros("stall", 40 * MIB);
    ck_assert(stream_is_backed_up(small));
    stream_close(large);
    ck_assert_int_eq(round_trip("echo", 5), 5);
    ck_assert(!stream_memory_is_short());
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

enum {
    FRAME_PRIORITY = 2,
    FRAME_SETTINGS = 4,
    FRAME_UNKNOWN = 0xfa,
    FRAME_HEADER_SIZE = 9,
};

/* Slips a frame of zeros in between those of the client. */
static void send_frame(uint8_t type, uint8_t stream_id, uint16_t length)
{
    AUTO_FREE uint8_t *frame = memory_new(FRAME_HEADER_SIZE + length);
    frame[1] = length >> 8;
    frame[2] = length & 0xff;
    frame[3] = type;
    frame[8] = stream_id;
    stream_write(client_transport, frame, FRAME_HEADER_SIZE + length);
}

START_TEST(a_peer_that_sends_no_data_is_made_to_wait_and_keeps_its_connection)
{
    enum {
        LENGTH = 16000
    };
    open_pair();
    ck_assert_int_eq(round_trip("echo", 5), 5);
    size_t sent = 0;
    while (!server_transport->paused) {
        ck_assert_uint_lt(sent, 50 * MUX_OVERHEAD_BURST);
        for (; !stream_is_full(client_transport); sent += LENGTH)
            send_frame(FRAME_UNKNOWN, 0, LENGTH);
        uv_run(loop_get(), UV_RUN_NOWAIT);
    }
    ck_assert_uint_ge(sent, MUX_OVERHEAD_BURST);
    ck_assert_int_eq(round_trip("echo", 5), 5);
}

static void run_unthrottled(void)
{
    uv_run(loop_get(), UV_RUN_NOWAIT);
    ck_assert(!client_transport->paused);
    ck_assert(!server_transport->paused);
}

START_TEST(bulk_data_is_never_made_to_wait)
{
    open_pair();
    exchange_read(send_zeros("echo", 16 * MIB), 16 * MIB, 60000, on_echoed, NULL);
    while (!echoed)
        run_unthrottled();
    ck_assert_int_eq(echoed, 16 * MIB);
}

START_TEST(downloads_that_are_broken_off_are_never_made_to_wait)
{
    AUTO_FREE char *zeros = memory_new(MIB);
    open_pair();
    for (int i = 0; i < 100; i++) {
        struct stream *download = mux_open(client, "stall");
        while (!stalled)
            run_unthrottled();
        stream_write(stalled, zeros, MIB);
        run_unthrottled();
        stream_close(download);
        for (int turn = 0; turn < 10; turn++)
            run_unthrottled();
        stream_close(stalled);
        stalled = NULL;
    }
}

static const struct {
    uint8_t type, stream_id, length;
} dear_frames[] = {{FRAME_SETTINGS, 0, 0}, {FRAME_PRIORITY, 1, 5}};

START_TEST(a_frame_that_touches_every_stream_ends_the_connection)
{
    open_pair();
    ck_assert_int_eq(round_trip("echo", 5), 5);
    send_frame(dear_frames[_i].type, dear_frames[_i].stream_id, dear_frames[_i].length);
    round_trip("echo", 5);
    ck_assert_pstr_eq(loss, "the peer broke the protocol");
    ck_assert_ptr_eq(lost_end, &server);
}

TEST_GROUP(stream)
{
    tcase_add_test(tests, a_stalled_stream_holds_a_window_and_stalls_no_other);
    tcase_add_test(tests, a_stream_that_has_carried_much_gets_a_wide_window);
    tcase_add_test(tests, relays_hold_less_while_all_streams_together_hold_much);
    tcase_add_test(tests, thousands_of_resets_leave_the_connection_up);
    tcase_add_test(tests, a_finished_stream_arrives_though_its_reset_comes_in_the_same_read);
    tcase_add_test(tests, garbage_ends_the_connection);
    tcase_add_test(tests, a_peer_that_sends_no_data_is_made_to_wait_and_keeps_its_connection);
    tcase_add_test(tests, bulk_data_is_never_made_to_wait);
    tcase_add_test(tests, downloads_that_are_broken_off_are_never_made_to_wait);
    ADD_TABLE(tests, a_frame_that_touches_every_stream_ends_the_connection, dear_frames);
}
