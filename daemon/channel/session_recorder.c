#include "daemon/channel/session_recorder.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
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
        if (frame.type != SESSION_PROGRESS)
            session_put(&recorder->to_client, frame.type, frame.body, frame.length);
        session_drop(incoming, &frame);
    }
    return found;
}

static void send_some(int fd, struct buffer *queue)
{
    const ssize_t count = send(fd, queue->data, queue->length, MSG_DONTWAIT);
    if (count >= 0)
        buffer_drop(queue, (size_t)count);
    else if (errno != EAGAIN)
        buffer_drop(queue, queue->length);
}

/* Each side is read only when the other has taken all that it sent before. */
static short events_of(const struct buffer *to_it, const struct buffer *from_it)
{
    const short readable = from_it->length ? 0 : POLLIN;
    const short writable = to_it->length ? POLLOUT : 0;
    return (short)(readable | writable);
}

/* Gives false if the client has left. */
static bool serve_client(struct session_recorder *recorder, short events, struct buffer *to_guest,
                         struct error *error)
{
    if (events & (POLLHUP | POLLERR))
        return false;
    if ((events & POLLIN) && io_read_some(recorder->client, to_guest, NULL, 0, error) <= 0)
        return false;
    if (events & POLLOUT)
        send_some(recorder->client, &recorder->to_client);
    return true;
}

static int read_guest(struct session_recorder *recorder, struct buffer *incoming,
                      struct error *error)
{
    if (io_read_some(recorder->guest, incoming, NULL, 0, error) <= 0)
        return error_fail(error, "the connection to the VM ended before the command did");
    return sort_frames(recorder, incoming, error);
}

enum session_recorder_outcome session_recorder_run(struct session_recorder *recorder,
                                                   struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    AUTO_BUFFER struct buffer incoming = {0};
    AUTO_BUFFER struct buffer to_guest = {0};
    for (;;) {
        const int64_t left = recorder->deadline - clock_now();
        if (recorder->deadline && left <= 0)
            return RECORDER_TIMED_OUT;
        struct pollfd watched[] = {
            {.fd = recorder->client, .events = events_of(&recorder->to_client, &to_guest)},
            {.fd = recorder->guest, .events = events_of(&to_guest, &recorder->to_client)},
        };
        watched[1].fd = watched[1].events ? recorder->guest : -1;
        poll(watched, COUNT_OF(watched), recorder->deadline ? (int)MIN(left, 60000) : -1);
        if (!serve_client(recorder, watched[0].revents, &to_guest, error))
            return RECORDER_CLIENT_LEFT;
        if (watched[1].revents && to_guest.length)
            send_some(recorder->guest, &to_guest);
        if (recorder->to_client.length || !(watched[1].revents & ~POLLOUT))
            continue;
        const int ended = read_guest(recorder, &incoming, error);
        if (ended)
            return ended < 0 ? RECORDER_FAILED : RECORDER_EXITED;
    }
}

void session_recorder_tell(struct session_recorder *recorder, const char *stage)
{
    session_put_text(&recorder->to_client, SESSION_PROGRESS, stage);
    send_some(recorder->client, &recorder->to_client);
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
