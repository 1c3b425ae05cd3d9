#include "daemon/channel/guest_command.h"

#include <unistd.h>

#include "common/os/io.h"
#include "common/os/program.h"
#include "common/protocol/session.h"
#include "common/units.h"

enum {
    OUTPUT_KEPT = 4096
};

static void take_output(const struct guest *guest, const struct session_frame *frame,
                        struct buffer *line, struct buffer *tail)
{
    for (size_t i = 0; i < frame->length; i++) {
        if (frame->body[i] != '\n' && frame->body[i] != '\r' && line->length < OUTPUT_KEPT) {
            buffer_add(line, frame->body[i] ? &frame->body[i] : " ", 1);
        } else if (line->length) {
            task_report(guest->task, TASK_DETAIL, "%s", line->data);
            buffer_printf(tail, "%s\n", line->data);
            buffer_keep_tail(tail, OUTPUT_KEPT);
            buffer_free(line);
        }
    }
}

static int save_output(const struct guest_command *command, const struct session_frame *frame,
                       struct error *error)
{
    if ((uint64_t)lseek(command->output_fd, 0, SEEK_CUR) + frame->length > command->output_limit)
        return error_fail(error, "they are larger than %s", units_size(command->output_limit).text);
    meter_add(command->output_meter, frame->length);
    return io_write(command->output_fd, frame->body, frame->length) < 0
               ? error_errno(error, "cannot store them")
               : 0;
}

int guest_run(const struct guest *guest, const struct guest_command *command, struct error *error)
{
    AUTO_BUFFER struct buffer frames = {0};
    AUTO_BUFFER struct buffer line = {0};
    AUTO_BUFFER struct buffer tail = {0};
    for (const char *const *argument = command->arguments; *argument; argument++)
        session_put_text(&frames, SESSION_ARGUMENT, *argument);
    session_put_text(&frames, SESSION_FOLDER, command->folder ? command->folder : "/");
    session_put_number(&frames, SESSION_START, command->as_root ? SESSION_AS_ROOT : 0);
    session_put_text(&frames, SESSION_INPUT, "");
    AUTO_CLOSE int fd = guest_open_session_with(guest, &frames, error);
    buffer_free(&frames);
    struct patience patience =
        patience_of_task(command->impatient ? NULL : guest->task,
                         command->timeout_ms ? command->timeout_ms : TASK_FOREVER);
    while (fd >= 0) {
        if (patience_is_over(&patience))
            return error_fail(error, "it took too long");
        struct session_frame frame;
        const int found = session_peek(&frames, &frame, error);
        const ssize_t count =
            found ? found : io_read_within(fd, &frames, &patience, guest->task, error);
        if (count <= 0)
            return count < 0
                       ? -1
                       : error_fail(error,
                                    "the VM's agent closed the connection before it had answered");
        if (!found)
            continue;
        if (frame.type == SESSION_EXIT && session_number(&frame) == 0)
            return 0;
        if (frame.type == SESSION_OUTPUT && command->output_limit) {
            if (save_output(command, &frame, error) < 0)
                return -1;
        } else if (frame.type == SESSION_OUTPUT || frame.type == SESSION_ERRORS ||
                   frame.type == SESSION_FAILURE) {
            take_output(guest, &frame, &line, &tail);
        }
        if (frame.type == SESSION_EXIT || frame.type == SESSION_FAILURE) {
            buffer_add_text(&tail, buffer_text(&line));
            error_fail(error, "it ended with status %u",
                       frame.type == SESSION_EXIT ? session_number(&frame) : 125);
            return program_quote(error, buffer_text(&tail));
        }
        session_drop(&frames, &frame);
    }
    return -1;
}
