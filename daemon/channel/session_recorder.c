#include "daemon/channel/session_recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/protocol/session.h"

static void keep_copy(struct session_recorder *recorder, const struct session_frame *frame)
{
    const uint64_t room = recorder->copy_limit - (uint64_t)lseek(recorder->copy, 0, SEEK_CUR);
    recorder->cut |=
        io_write(recorder->copy, frame->body, MIN(frame->length, room)) < 0 || frame->length > room;
}

/* Moves whole frames to the client's queue. Gives 1 at the one that ends the command. */
static int sort_frames(struct session_recorder *recorder, struct buffer *incoming,
                       struct error *error)
{
    struct session_frame frame;
    int found;
    while ((found = session_peek(incoming, &frame, error)) > 0) {
        if (frame.type == SESSION_FAILURE)
            return error_fail(error, "%.*s", (int)frame.length, frame.body);
        if (frame.type == SESSION_EXIT) {
            recorder->status = session_number(&frame);
            return 1;
        }
        if (frame.type == SESSION_OUTPUT || frame.type == SESSION_ERRORS)
            keep_copy(recorder, &frame);
        session_put(&recorder->to_client, frame.type, frame.body, frame.length);
        session_drop(incoming, &frame);
    }
    return found;
}

static void send_some(int fd, struct buffer *queue)
{
    const ssize_t count = send(fd, queue->data, queue->length, MSG_DONTWAIT);
    buffer_drop(queue, count >= 0 ? (size_t)count : errno == EAGAIN ? 0 : queue->length);
}

enum session_recorder_outcome session_recorder_run(struct session_recorder *recorder,
                                                   struct error *error)
{
    AUTO_BUFFER struct buffer incoming = {0};
    AUTO_BUFFER struct buffer to_guest = {0};
    for (;;) {
        const int64_t left = recorder->deadline - clock_now();
        if (recorder->deadline && left <= 0)
            return RECORDER_TIMED_OUT;
        /* Each side is read only when the other has taken all that it sent before. */
        struct pollfd watched[] = {
            {recorder->client,
             (short)((to_guest.length ? 0 : POLLIN) | (recorder->to_client.length ? POLLOUT : 0)),
             0},
            {recorder->guest,
             (short)((recorder->to_client.length ? 0 : POLLIN) | (to_guest.length ? POLLOUT : 0)),
             0},
        };
        watched[1].fd = watched[1].events ? recorder->guest : -1;
        poll(watched, COUNT_OF(watched), recorder->deadline ? (int)MIN(left, 60000) : -1);
        if ((watched[0].revents & (POLLHUP | POLLERR)) ||
            ((watched[0].revents & POLLIN) &&
             io_read_some(recorder->client, &to_guest, NULL, 0, error) <= 0))
            return RECORDER_CLIENT_LEFT;
        if (watched[0].revents & POLLOUT)
            send_some(recorder->client, &recorder->to_client);
        if (watched[1].revents && to_guest.length)
            send_some(recorder->guest, &to_guest);
        if (recorder->to_client.length || !(watched[1].revents & ~POLLOUT))
            continue;
        const int ended = io_read_some(recorder->guest, &incoming, NULL, 0, error) <= 0
                              ? error_fail(error, "the VM went away")
                              : sort_frames(recorder, &incoming, error);
        if (ended)
            return ended < 0 ? RECORDER_FAILED : RECORDER_EXITED;
    }
}

void session_recorder_finish(struct session_recorder *recorder, const struct error *failure)
{
    if (failure)
        session_put_text(&recorder->to_client, SESSION_FAILURE, failure->message);
    else
        session_put_number(&recorder->to_client, SESSION_EXIT, recorder->status);
    io_write(recorder->client, recorder->to_client.data, recorder->to_client.length);
    buffer_free(&recorder->to_client);
}
