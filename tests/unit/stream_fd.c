/* How a stream over a TCP socket tells its peer's reset from its peer's end. */
#include <poll.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/stream.h"
#include "common/net/address.h"
#include "tests/unit/suites.h"

static struct buffer heard;

static void on_data(void *context, const char *data, size_t length)
{
    buffer_add(&heard, data, length);
}

static void on_end(void *context)
{
    buffer_add_text(&heard, ", end");
}

static void on_broken(void *stream)
{
    buffer_add_text(&heard, ", broken");
    stream_close(stream);
    uv_stop(loop_get());
}

static void await(int fd, short events)
{
    ck_assert_int_eq(poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1), 1);
}

/* Gives a socket whose peer has sent "reply" and then a reset. */
static int connect_and_be_reset(bool finishes_first)
{
    const struct linger reset = {.l_onoff = 1, .l_linger = 0};
    struct sockaddr_in bound = {0};
    struct address loopback;
    address_parse("127.0.0.1", &loopback);
    AUTO_CLOSE int listener = address_listen(&loopback, 0, TRANSPORT_TCP);
    getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)});
    const int fd = address_connect(&loopback, ntohs(bound.sin_port), TRANSPORT_TCP);
    await(listener, POLLIN);
    const int peer = accept(listener, NULL, NULL);
    ck_assert_int_eq(write(peer, "reply", 5), 5);
    if (finishes_first)
        shutdown(peer, SHUT_WR);
    setsockopt(peer, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
    close(peer);
    await(fd, POLLHUP);
    return fd;
}

static const struct {
    bool peer_finishes, we_write;
    const char *heard;
} resets[] = {
    {.heard = "reply, broken"},
    {.we_write = true, .heard = "reply, broken"},
    {.peer_finishes = true, .heard = "reply, end, broken"},
    {.peer_finishes = true, .we_write = true, .heard = "reply, end, broken"},
};

START_TEST(only_a_peer_that_finished_is_heard_to_end)
{
    static const struct stream_handler handler = {on_data, on_end, NULL, on_broken};
    loop_open();
    struct stream *stream = stream_from_fd(connect_and_be_reset(resets[_i].peer_finishes));
    stream_attach(stream, &handler, stream);
    if (resets[_i].we_write)
        stream_write(stream, "more", 4);
    uv_run(loop_get(), UV_RUN_DEFAULT);
    ck_assert_str_eq(buffer_text(&heard), resets[_i].heard);
}

TEST_GROUP(stream_fd)
{
    ADD_TABLE(tests, only_a_peer_that_finished_is_heard_to_end, resets);
}
