#include "cli/mcp/guest_script.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>

#include "cli/mcp/scoped.h"
#include "cli/session/command.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/program.h"
#include "common/places.h"
#include "common/text.h"
#include "common/units.h"

enum {
    REPORT_MS = 1000,
    ENDING_MS = 10000, /* how long a script has to stop by itself */
    INPUT_BLOCK = 64 * 1024,
};

struct transfer {
    int fd;
    struct buffer incoming, outgoing;
    const struct buffer *input; /* NULL if there is no more to send */
    size_t sent, credit;
    struct guest_outcome *outcome;
    const struct excerpt *latest; /* the stream that was written to last */
    bool has_exited;
    int64_t start, next_report;
};

static void queue_input(struct transfer *transfer)
{
    const struct buffer *input = transfer->input;
    if (!input || transfer->outgoing.length)
        return;
    const size_t left = input->length - transfer->sent;
    const size_t length = MIN(left, MIN(transfer->credit, INPUT_BLOCK));
    if (left && !length)
        return;
    session_put(&transfer->outgoing, SESSION_INPUT, buffer_text(input) + transfer->sent, length);
    transfer->sent += length;
    transfer->credit -= length;
    if (!left)
        transfer->input = NULL;
}

static int take_frame(struct transfer *transfer, const struct session_frame *frame,
                      struct error *error)
{
    struct guest_outcome *outcome = transfer->outcome;
    if (frame->type == SESSION_OUTPUT || frame->type == SESSION_ERRORS) {
        struct excerpt *stream =
            frame->type == SESSION_OUTPUT ? &outcome->output : &outcome->errors;
        excerpt_add(stream, frame->body, frame->length);
        transfer->latest = stream;
    } else if (frame->type == SESSION_CREDIT) {
        transfer->credit = MIN(transfer->credit + session_number(frame), SESSION_INPUT_WINDOW);
    } else if (frame->type == SESSION_EXIT) {
        outcome->status = (int)(session_number(frame) & 0xff);
        transfer->has_exited = true;
    } else if (frame->type == SESSION_FAILURE) {
        return error_fail(error, "in the VM: %.*s", (int)frame->length, frame->body);
    }
    return 0;
}

static int receive(struct transfer *transfer, struct error *error)
{
    if (io_read_some(transfer->fd, &transfer->incoming, NULL, TASK_FOREVER, error) <= 0)
        return error_fail(error, "the connection to the workspace's VM was lost");
    while (!transfer->has_exited) {
        struct session_frame frame;
        const int found = session_peek(&transfer->incoming, &frame, error);
        if (found <= 0)
            return found;
        if (take_frame(transfer, &frame, error) < 0)
            return -1;
        session_drop(&transfer->incoming, &frame);
    }
    return 0;
}

static void report_if_due(struct transfer *transfer, const struct task *task)
{
    const int64_t now = clock_now();
    if (now < transfer->next_report)
        return;
    transfer->next_report = now + REPORT_MS;
    const struct units_text elapsed = units_duration((uint64_t)(now - transfer->start) / 1000);
    AUTO_FREE char *line = excerpt_last_line(transfer->latest);
    task_report(task, TASK_PROGRESS, "Running for %s%s%s", elapsed.text, *line ? ": " : "", line);
}

static int await_exit(struct transfer *transfer, const struct task *task, struct error *error)
{
    while (!transfer->has_exited) {
        queue_input(transfer);
        const short events = transfer->outgoing.length ? POLLIN | POLLOUT : POLLIN;
        if (task_wait(task, transfer->fd, events, REPORT_MS, error) < 0)
            return -1;
        if (transfer->outgoing.length)
            session_send_some(transfer->fd, &transfer->outgoing);
        const bool is_readable = poll(&(struct pollfd){transfer->fd, POLLIN, 0}, 1, 0) > 0;
        if (is_readable && receive(transfer, error) < 0)
            return -1;
        report_if_due(transfer, task);
    }
    return 0;
}

/* A signal does not reach into the box's container, but the end of the input does. */
static void stop(struct transfer *transfer)
{
    transfer->input = NULL;
    session_put_text(&transfer->outgoing, SESSION_INPUT, "");
    const struct task ending = task_within(NULL, ENDING_MS);
    struct error ignored;
    if (await_exit(transfer, &ending, &ignored) == 0)
        return;
    session_put_number(&transfer->outgoing, SESSION_SIGNAL, SIGKILL);
    session_send_some(transfer->fd, &transfer->outgoing);
}

static int supervise(struct transfer *transfer, const struct task *task, int seconds,
                     struct error *error)
{
    const struct task limited = task_within(task, seconds * 1000);
    transfer->start = clock_now();
    transfer->next_report = transfer->start + REPORT_MS;
    io_set_blocking(transfer->fd, false);
    if (await_exit(transfer, &limited, error) == 0)
        return 0;
    stop(transfer);
    transfer->outcome->timed_out = error->code == ERROR_DEADLINE;
    return transfer->outcome->timed_out ? 0 : -1;
}

/* The script's text travels as an argument, so it also runs in a container. */
static struct buffer describe(const struct guest_script *script, const char *text,
                              const json_t *reply)
{
    struct session session = {0};
    if (script->is_in_box)
        command_describe(&session, reply, &(struct invocation){.operands = (char *[]){NULL}});
    session_add_arguments(&session, PROGRAM_ARGUMENTS("sh", "-c", text, "yard"));
    session_add_arguments(&session, script->arguments);
    session_put_text(&session.opening, SESSION_FOLDER, json_text(reply, "project.path"));
    session_put_number(&session.opening, SESSION_START, 0);
    return session.opening;
}

int guest_script_run(struct call *call, const struct guest_script *script,
                     struct guest_outcome *outcome, struct error *error)
{
    AUTO_FREE char *name = text_format("mcp/%s", script->name);
    AUTO_BUFFER struct buffer text = {0};
    if (places_read_template(name, &text, error) < 0)
        return -1;
    json_t *fields = json_pack("{ss sb}", "workspace", script->workspace, "keep_variables", true);
    AUTO_CLOSE int fd = -1;
    json_auto_t *reply = scoped_open(call, "box", fields, &fd, error);
    if (!reply)
        return -1;
    struct transfer transfer = {
        .fd = fd,
        .outgoing = describe(script, buffer_text(&text), reply),
        .input = script->input,
        .outcome = outcome,
        .latest = &outcome->output,
    };
    const int result = supervise(&transfer, call_task(call), script->seconds, error);
    buffer_free(&transfer.incoming);
    buffer_free(&transfer.outgoing);
    return result;
}

void guest_outcome_free(struct guest_outcome *outcome)
{
    excerpt_free(&outcome->output);
    excerpt_free(&outcome->errors);
}
