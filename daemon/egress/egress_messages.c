#include "daemon/egress/egress_messages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/stream.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/system.h"

enum {
    /* At most 5,000 messages a second, and never many without a turn for other projects. */
    SLICE_MS = 20,
    MESSAGES_A_SLICE = 100,
    UNREAD_LIMIT = 2 * EGRESS_ORDER_LIMIT,
};

struct egress_messages {
    struct stream *stream; /* NULL once freed */
    int descriptors;
    struct buffer input;
    struct timer *rest;
    int64_t slice_end;
    unsigned taken; /* in this slice */
    bool delivering;
    const struct egress_messages_handler *handler;
    void *context;
};

static void destroy(struct egress_messages *messages)
{
    buffer_free(&messages->input);
    free(messages);
}

void egress_messages_free(struct egress_messages *messages)
{
    LOOP_ASSERT_ON_THREAD();
    if (!messages)
        return;
    stream_close(messages->stream);
    timer_free(messages->rest);
    close(messages->descriptors);
    messages->stream = NULL;
    if (!messages->delivering)
        destroy(messages);
}

static void reject(struct egress_messages *messages, const char *reason)
{
    stream_pause(messages->stream, true);
    messages->handler->violated(messages->context, reason);
}

/* Gives whether to go on with the next. */
static bool deliver_one(struct egress_messages *messages, int64_t now)
{
    struct egress_message message;
    struct error error;
    if (messages->stream->unsent.length > UNREAD_LIMIT) {
        reject(messages, "it does not read what yardd sends");
        return false;
    }
    if (messages->taken == MESSAGES_A_SLICE) {
        stream_pause(messages->stream, true);
        timer_set(messages->rest, (uint64_t)(messages->slice_end - now));
        return false;
    }
    const int found = egress_message_take(&messages->input, &message, NULL, &error);
    if (found < 0) {
        reject(messages, error.message);
        return false;
    }
    /* A read that ends no message counts too, so that single bytes are no way round the rate. */
    messages->taken++;
    if (found == 0) {
        stream_pause(messages->stream, false);
        return false;
    }
    messages->handler->received(messages->context, &message);
    return messages->stream != NULL;
}

static void deliver(void *context)
{
    struct egress_messages *messages = context;
    const int64_t now = clock_now();
    if (now >= messages->slice_end) {
        messages->slice_end = now + SLICE_MS;
        messages->taken = 0;
    }
    messages->delivering = true;
    while (deliver_one(messages, now))
        continue;
    messages->delivering = false;
    if (!messages->stream)
        destroy(messages);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct egress_messages *messages = context;
    buffer_add(&messages->input, data, length);
    deliver(messages);
}

static void on_closed(void *context)
{
    const struct egress_messages *messages = context;
    messages->handler->closed(messages->context);
}

struct egress_messages *egress_messages_open(int peer[2],
                                             const struct egress_messages_handler *handler,
                                             void *context, struct error *error)
{
    LOOP_ASSERT_ON_THREAD();
    static const struct stream_handler stream_handler = {on_data, on_closed, NULL, on_closed};
    int text[2], descriptors[2];
    if (system_socket_pair(text) < 0) {
        error_record_errno(error, "cannot make a socket for yard-egress");
        return NULL;
    }
    if (system_socket_pair(descriptors) < 0) {
        error_record_errno(error, "cannot make a socket for yard-egress");
        close(text[0]);
        close(text[1]);
        return NULL;
    }
    io_set_blocking(descriptors[0], false);
    peer[0] = text[1];
    peer[1] = descriptors[1];
    struct egress_messages *messages = memory_new(sizeof(*messages));
    *messages = (struct egress_messages){
        .stream = stream_from_fd(text[0]),
        .descriptors = descriptors[0],
        .rest = timer_new(deliver, messages),
        .handler = handler,
        .context = context,
    };
    stream_attach(messages->stream, &stream_handler, messages);
    return messages;
}

static bool pass_descriptor(int socket, int fd)
{
    char byte = 0;
    struct iovec part = {&byte, 1};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    const struct msghdr message = {.msg_iov = &part,
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof(control)};
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    control.header.cmsg_len = CMSG_LEN(sizeof(int));
    memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
    return sendmsg(socket, &message, 0) == 1;
}

void egress_messages_send(struct egress_messages *messages, const struct egress_message *message,
                          int fd)
{
    LOOP_ASSERT_ON_THREAD();
    struct egress_message sent = *message;
    sent.has_descriptor = fd >= 0 && pass_descriptor(messages->descriptors, fd);
    memory_close_at(&fd);
    AUTO_BUFFER struct buffer line = {0};
    egress_message_put(&line, &sent);
    stream_write(messages->stream, line.data, line.length);
}
