#include "common/loop/flow.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "common/loop/loop.h"

enum {
    QUIET_MS = 60000,
    LENGTH_SIZE = 2,
};

struct flow {
    struct stream *stream;
    struct buffer input;
    struct timer *quiet;
    struct timer *backlog; /* set while `input` has datagrams that did not fit in one turn */
    struct watch *socket;
    const struct flow_handler *handler;
    void *context;
};

void flow_free(struct flow *flow)
{
    stream_close(flow->stream);
    timer_free(flow->quiet);
    timer_free(flow->backlog);
    watch_free(flow->socket);
    buffer_free(&flow->input);
    free(flow);
}

static void on_over(void *context)
{
    struct flow *flow = context;
    if (flow->handler)
        flow->handler->closed(flow->context);
    flow_free(flow);
}

/* Gives false if the first datagram is not all there yet. */
static bool peek(const struct buffer *input, size_t *size)
{
    if (input->length < LENGTH_SIZE)
        return false;
    *size = (size_t)(uint8_t)input->data[0] << 8 | (uint8_t)input->data[1];
    return input->length >= LENGTH_SIZE + *size;
}

/* One read can hold a quarter of a million datagrams, and each costs a system call. */
static void pass_datagrams(void *context)
{
    struct flow *flow = context;
    size_t size;
    for (unsigned passed = 0; peek(&flow->input, &size); passed++) {
        if (passed == FLOW_DATAGRAMS_A_TURN) {
            stream_pause(flow->stream, true);
            timer_set(flow->backlog, 1);
            return;
        }
        const char *datagram = flow->input.data + LENGTH_SIZE;
        if (flow->handler && !flow->handler->datagram(flow->context, datagram, size)) {
            on_over(flow);
            return;
        }
        if (flow->socket)
            send(watch_fd(flow->socket), datagram, size, 0);
        buffer_drop(&flow->input, LENGTH_SIZE + size);
    }
    stream_pause(flow->stream, false);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct flow *flow = context;
    timer_set(flow->quiet, QUIET_MS);
    buffer_add(&flow->input, data, length);
    pass_datagrams(flow);
}

struct flow *flow_new(struct stream *stream, const struct flow_handler *handler, void *context)
{
    static const struct stream_handler stream_handler = {on_data, on_over, NULL, on_over};
    struct flow *flow = memory_new(sizeof(*flow));
    *flow = (struct flow){.stream = stream,
                          .quiet = timer_new(on_over, flow),
                          .backlog = timer_new(pass_datagrams, flow),
                          .handler = handler,
                          .context = context};
    timer_set(flow->quiet, QUIET_MS);
    stream_attach(stream, &stream_handler, flow);
    return flow;
}

static void on_socket(void *context)
{
    struct flow *flow = context;
    static char datagram[FLOW_DATAGRAM_LIMIT];
    const ssize_t length = recv(watch_fd(flow->socket), datagram, sizeof(datagram), 0);
    if (length >= 0)
        flow_send(flow, datagram, (size_t)length);
}

struct flow *flow_to_socket(struct stream *stream, int fd, const struct flow_handler *handler,
                            void *context)
{
    struct flow *flow = flow_new(stream, handler, context);
    flow->socket = watch_new(fd, on_socket, flow);
    return flow;
}

void flow_send(struct flow *flow, const void *data, size_t length)
{
    if (stream_is_full(flow->stream))
        return;
    const uint8_t size[LENGTH_SIZE] = {(uint8_t)(length >> 8), (uint8_t)length};
    stream_write(flow->stream, size, sizeof(size));
    stream_write(flow->stream, data, length);
    timer_set(flow->quiet, QUIET_MS);
}
