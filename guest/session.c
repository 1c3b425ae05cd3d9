#include "guest/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/relay.h"
#include "common/os/io.h"
#include "common/protocol/session.h"
#include "guest/command.h"

struct session {
    int peer;
    struct buffer frames; /* from the peer, not yet acted on */
    struct buffer input;  /* for the command, not yet taken */
    bool input_ended;
    struct command command;
};

static int send_frame(const struct session *session, enum session_type type, const void *body,
                      size_t length)
{
    AUTO_BUFFER struct buffer frame = {0};
    session_put(&frame, type, body, length);
    return io_write(session->peer, frame.data, frame.length);
}

static int send_number(const struct session *session, enum session_type type, uint32_t number)
{
    AUTO_BUFFER struct buffer frame = {0};
    session_put_number(&frame, type, number);
    return io_write(session->peer, frame.data, frame.length);
}

static int obey(struct session *session, const struct session_frame *frame, struct error *error)
{
    struct command *command = &session->command;
    switch (frame->type) {
    case SESSION_ARGUMENT:
        command_add_argument(command, frame->body, frame->length);
        return 0;
    case SESSION_VARIABLE:
        command_add_variable(command, frame->body, frame->length);
        return 0;
    case SESSION_FOLDER:
        command_set_folder(command, frame->body, frame->length);
        return 0;
    case SESSION_SIZE:
        command_resize(command, session_number(frame));
        return 0;
    case SESSION_START:
        return command->pid ? 0 : command_start(command, session_number(frame), error);
    case SESSION_INPUT:
        buffer_add(&session->input, frame->body, frame->length);
        session->input_ended |= frame->length == 0;
        return 0;
    case SESSION_SIGNAL:
        command_signal(command, (int)session_number(frame));
        return 0;
    default:
        return 0;
    }
}

static int read_peer(struct session *session, struct error *error)
{
    if (io_read_some(session->peer, &session->frames, NULL, TASK_FOREVER, error) <= 0)
        return error_fail(error, "the client went away");
    struct session_frame frame;
    int found;
    while ((found = session_peek(&session->frames, &frame, error)) > 0) {
        if (obey(session, &frame, error) < 0)
            return -1;
        session_drop(&session->frames, &frame);
    }
    return found;
}

static void feed_input(struct session *session)
{
    struct command *command = &session->command;
    if (session->input.length) {
        const ssize_t count = write(command->input, session->input.data, session->input.length);
        if (count < 0 && errno == EAGAIN)
            return;
        /* A command that closed its input gets no more credit, so the client stops reading. */
        buffer_drop(&session->input, count < 0 ? session->input.length : (size_t)count);
        if (count > 0)
            send_number(session, SESSION_CREDIT, (uint32_t)count);
    }
    if (session->input_ended && !session->input.length)
        memory_close_at(&command->input);
}

/* Gives the number of bytes passed on, and closes `fd` at its end. */
static size_t pass_output(const struct session *session, int *fd, enum session_type type)
{
    char block[65536];
    const ssize_t count = *fd < 0 ? 0 : read(*fd, block, sizeof(block));
    if (count > 0)
        return send_frame(session, type, block, (size_t)count) < 0 ? 0 : (size_t)count;
    if (count == 0 || errno != EAGAIN)
        memory_close_at(fd);
    return 0;
}

/* What a background child writes later is not waited for, as in a local shell. */
static void drain_output(const struct session *session, int *fd, enum session_type type)
{
    const size_t largest_pipe = (size_t)1024 * 1024;
    size_t total = 0, count;
    while (total <= largest_pipe && (count = pass_output(session, fd, type)))
        total += count;
}

static int supervise(struct session *session, struct error *error)
{
    struct command *command = &session->command;
    while (!command->pid)
        if (read_peer(session, error) < 0)
            return -1;
    send_number(session, SESSION_CREDIT, SESSION_INPUT_WINDOW);
    for (;;) {
        feed_input(session);
        struct pollfd watched[] = {
            {session->peer, POLLIN, 0},
            {command->output, POLLIN, 0},
            {command->errors, POLLIN, 0},
            {command->handle, POLLIN, 0},
            {session->input.length ? command->input : -1, POLLOUT, 0},
        };
        poll(watched, COUNT_OF(watched), -1);
        if (watched[3].revents)
            break;
        if (watched[0].revents && read_peer(session, error) < 0)
            return -1;
        if (watched[1].revents)
            pass_output(session, &command->output, SESSION_OUTPUT);
        if (watched[2].revents)
            pass_output(session, &command->errors, SESSION_ERRORS);
    }
    drain_output(session, &command->output, SESSION_OUTPUT);
    drain_output(session, &command->errors, SESSION_ERRORS);
    send_number(session, SESSION_EXIT, (uint32_t)command_reap(command));
    return 0;
}

static void run(void *context)
{
    struct session *session = context;
    struct error error;
    if (supervise(session, &error) < 0) {
        AUTO_BUFFER struct buffer frame = {0};
        session_put_text(&frame, SESSION_FAILURE, error.message);
        io_write(session->peer, frame.data, frame.length);
    }
    close(session->peer);
    command_free(&session->command);
    buffer_free(&session->frames);
    buffer_free(&session->input);
    free(session);
}

void session_serve(struct stream *stream)
{
    const int peer = relay_to_socket(stream);
    if (peer < 0)
        return;
    struct session *session = memory_new(sizeof(*session));
    *session = (struct session){.peer = peer, .command = COMMAND_EMPTY};
    loop_job(run, NULL, session);
}
