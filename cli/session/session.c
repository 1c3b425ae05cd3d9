#include "cli/session/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/progress/progress.h"
#include "cli/yardd.h"
#include "common/escape.h"
#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"

/*
 * Leaves the alternate screen, and shows the cursor; no colours, mouse reports or bracketed paste.
 */
#define TERMINAL_RESET                                                                             \
    "\033[?1049l\033[?25h\033[0m\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[?2004l\033[?"     \
    "1l\033>\r\n"

enum {
    INSISTENT_SIGNALS = 3
};

struct pump {
    struct session *session;
    struct buffer incoming, outgoing;
    size_t credit;
    unsigned interruptions;
    int status;                     /* -1 until the command has ended */
    const struct termios *terminal; /* its usual settings, if it was made raw */
    bool is_ending;                 /* progress is being shown */
};

static const struct session on_standard_streams = {
    .input = STDIN_FILENO, .output = STDOUT_FILENO, .errors = STDERR_FILENO};

json_t *session_open(struct session *session, const char *operation, json_t *fields,
                     struct error *error)
{
    *session = on_standard_streams;
    return yardd_open(operation, fields, &session->fd, error);
}

json_t *session_open_quietly(struct session *session, const char *operation, json_t *fields,
                             struct error *error)
{
    *session = on_standard_streams;
    return client_open(&(struct client){0}, operation, fields, &session->fd, error);
}

void session_add_arguments(struct session *session, const char *const *arguments)
{
    for (; *arguments; arguments++)
        session_put_text(&session->opening, SESSION_ARGUMENT, *arguments);
}

void session_add_variable(struct session *session, const char *name, const char *value)
{
    AUTO_FREE char *pair = text_format("%s=%s", name, value);
    session_put_text(&session->opening, SESSION_VARIABLE, pair);
}

void session_send_some(int fd, struct buffer *outgoing)
{
    const ssize_t count = write(fd, buffer_text(outgoing), outgoing->length);
    if (count >= 0)
        buffer_drop(outgoing, (size_t)count);
    else if (errno != EAGAIN)
        buffer_drop(outgoing, outgoing->length);
}

static void put_size(struct buffer *outgoing)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    session_put_number(outgoing, SESSION_SIZE, (uint32_t)window.ws_row << 16 | window.ws_col);
}

static int pass_on(int fd, const char *data, size_t length)
{
    if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
        return output_foreign(fd, data, length);
    return io_write(fd, data, length);
}

static int deliver(struct pump *pump, const struct session_frame *frame, struct error *error)
{
    const struct session *session = pump->session;
    const bool is_output = frame->type == SESSION_OUTPUT;
    if (is_output)
        meter_add(session->meter, frame->length);
    if (session->captured && (is_output || session->captures_errors)) {
        if (session->captured->length > MIB)
            return error_fail(
                error, "the command in the VM printed more than 1 MiB, far more than expected");
        buffer_add(session->captured, frame->body, frame->length);
    } else if (!is_output && session->tame_errors) {
        AUTO_FREE char *text = text_slice(frame->body, frame->length);
        AUTO_FREE char *safe = escape_terminal(text, ESCAPE_KEEP_LINES);
        pass_on(session->errors, safe, strlen(safe));
    } else if (pass_on(is_output ? session->output : session->errors, frame->body, frame->length) <
               0) {
        if (errno != EPIPE)
            return error_errno(error, "cannot write the command's output");
        pump->status = 128 + SIGPIPE;
    }
    return 0;
}

/* The command has ended, so the terminal is yard's again. */
static void show_ending(struct pump *pump, const struct session_frame *frame)
{
    AUTO_FREE char *stage = text_slice(frame->body, frame->length);
    if (pump->is_ending) {
        progress_set_stage(stage);
        return;
    }
    pump->is_ending = true;
    if (pump->terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, pump->terminal);
    progress_begin(stage);
}

static int receive(struct pump *pump, struct error *error)
{
    if (io_read_some(pump->session->fd, &pump->incoming, NULL, TASK_FOREVER, error) <= 0) {
        error_fail(error, "the connection to the VM was lost");
        return error_hint(error, "run `yard status` to see whether the VM still runs");
    }
    struct session_frame frame;
    int found = 0;
    while (pump->status < 0 && (found = session_peek(&pump->incoming, &frame, error)) > 0) {
        if ((frame.type == SESSION_OUTPUT || frame.type == SESSION_ERRORS) &&
            deliver(pump, &frame, error) < 0)
            return -1;
        if (frame.type == SESSION_PROGRESS && pump->session->tells_of_ending)
            show_ending(pump, &frame);
        if (frame.type == SESSION_CREDIT)
            pump->credit = MIN(pump->credit + session_number(&frame), SESSION_INPUT_WINDOW);
        if (frame.type == SESSION_EXIT)
            pump->status = (int)(session_number(&frame) & 0xff);
        if (frame.type == SESSION_FAILURE)
            return error_fail(error, "in the VM: %.*s", (int)frame.length, frame.body);
        session_drop(&pump->incoming, &frame);
    }
    return found < 0 ? -1 : 0;
}

static void read_input(struct pump *pump)
{
    char block[65536];
    const ssize_t count = read(pump->session->input, block, MIN(sizeof(block), pump->credit));
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    session_put(&pump->outgoing, SESSION_INPUT, block, count > 0 ? (size_t)count : 0);
    if (count <= 0) {
        pump->session->input = -1;
        return;
    }
    pump->credit -= (size_t)count;
    meter_add(pump->session->meter, (uint64_t)count);
}

/* Signals reach the loop as bytes on this pipe. */
static int signal_pipe[2];

static void on_signal(int number)
{
    const int saved = errno;
    (void)!write(signal_pipe[1], &(uint8_t){(uint8_t)number}, 1);
    errno = saved;
}

/* The command decides what a signal means, but a guest that ignores them cannot hold the CLI. */
static void pass_signal(struct pump *pump, int signals)
{
    uint8_t number;
    if (read(signals, &number, 1) != 1)
        return;
    if (number == SIGWINCH)
        put_size(&pump->outgoing);
    else if (number == SIGHUP || (pump->session->flags & SESSION_TERMINAL) ||
             ++pump->interruptions == INSISTENT_SIGNALS)
        pump->status = 128 + number;
    else
        session_put_number(&pump->outgoing, SESSION_SIGNAL, number);
}

static int pump_all(struct pump *pump, int signals, struct error *error)
{
    const struct session *session = pump->session;
    while (pump->status < 0) {
        const bool has_room = pump->credit && pump->outgoing.length < SESSION_INPUT_WINDOW;
        struct pollfd watched[] = {
            {session->fd, (short)(POLLIN | (pump->outgoing.length ? POLLOUT : 0)), 0},
            {has_room ? session->input : -1, POLLIN, 0},
            {signals, POLLIN, 0},
        };
        if (poll(watched, COUNT_OF(watched), SUSPENSION_LOOK_MS) == 0) {
            yardd_mention_suspension(session->fd);
            /* The meter may have kept quiet about the last bytes before a stall. */
            meter_add(session->meter, 0);
        }
        if (watched[0].revents & POLLOUT)
            session_send_some(session->fd, &pump->outgoing);
        if ((watched[0].revents & ~POLLOUT) && receive(pump, error) < 0)
            return -1;
        if (watched[1].revents)
            read_input(pump);
        if (watched[2].revents)
            pass_signal(pump, signals);
    }
    return pump->status;
}

int session_run(struct session *session, struct error *error)
{
    static const int passed[] = {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction before[COUNT_OF(passed)];
    if (system_pipe(signal_pipe) < 0)
        return error_errno(error, "cannot make a pipe");
    AUTO_CLOSE int signals = signal_pipe[0];
    io_set_blocking(signal_pipe[1], false);
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        sigaction(passed[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART},
                  &before[i]);
    signal(SIGPIPE, SIG_IGN);

    struct pump pump = {.session = session, .outgoing = session->opening, .status = -1};
    struct termios saved;
    const bool terminal =
        (session->flags & SESSION_TERMINAL) && tcgetattr(STDIN_FILENO, &saved) == 0;
    if (terminal) {
        struct termios raw = saved;
        cfmakeraw(&raw);
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
        put_size(&pump.outgoing);
        pump.terminal = &saved;
    }
    session_put_number(&pump.outgoing, SESSION_START, session->flags);
    if (session->input < 0)
        session_put_text(&pump.outgoing, SESSION_INPUT, "");
    io_set_blocking(session->fd, false);
    const int status = pump_all(&pump, signals, error);

    if (pump.is_ending)
        progress_end();
    if (terminal && status < 0)
        io_write(STDOUT_FILENO, TERMINAL_RESET, sizeof(TERMINAL_RESET) - 1);
    if (terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &saved);
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        sigaction(passed[i], &before[i], NULL);
    memory_close_at(&signal_pipe[1]);
    memory_close_at(&session->fd);
    buffer_free(&pump.incoming);
    buffer_free(&pump.outgoing);
    session->opening = (struct buffer){0};
    return status;
}
