#include "cli/mcp/server.h"

#include <string.h>
#include <unistd.h>

#include "cli/mcp/methods.h"
#include "cli/mcp/scoped.h"
#include "cli/mcp/wire.h"
#include "cli/mcp/workers.h"
#include "common/os/io.h"
#include "common/text.h"

enum {
    LINE_LIMIT_MIB = 8,
    LINE_LIMIT = LINE_LIMIT_MIB * 1024 * 1024,
};

struct reader {
    struct methods_peer peer;
    struct buffer line;
    bool is_skipping; /* the rest of a line that was too long */
};

static void send_error(json_t *response)
{
    struct wire_reply *reply = wire_reply_new(false);
    wire_reply_add(reply, response);
    wire_reply_release(reply);
}

static void handle_line(struct methods_peer *peer, struct buffer *line)
{
    buffer_drop(line, text_bom_length(buffer_text(line)));
    if (strspn(buffer_text(line), " \t\r") == line->length)
        return;
    json_error_t problem;
    json_auto_t *input =
        json_loadb(line->data, line->length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (input)
        methods_handle(peer, input);
    else
        send_error(wire_error(NULL, WIRE_PARSE_ERROR, "the line is not JSON: %s", problem.text));
}

static void end_line(struct reader *reader)
{
    handle_line(&reader->peer, &reader->line);
    buffer_free(&reader->line);
    reader->is_skipping = false;
}

static void extend_line(struct reader *reader, const char *data, size_t length)
{
    if (reader->is_skipping)
        return;
    buffer_add(&reader->line, data, length);
    if (reader->line.length <= LINE_LIMIT)
        return;
    buffer_free(&reader->line);
    reader->is_skipping = true;
    send_error(wire_error(NULL, WIRE_INVALID_REQUEST, "a message may have at most %d MiB",
                          LINE_LIMIT_MIB));
}

static void take_block(struct reader *reader, struct buffer *block)
{
    for (const char *end; (end = memchr(buffer_text(block), '\n', block->length));) {
        const size_t length = (size_t)(end - block->data);
        extend_line(reader, block->data, length);
        end_line(reader);
        buffer_drop(block, length + 1);
    }
    extend_line(reader, buffer_text(block), block->length);
}

static int read_input(struct reader *reader, int output_broken, struct error *error)
{
    const struct task task = {.cancel_fd = output_broken};
    for (;;) {
        AUTO_BUFFER struct buffer block = {0};
        const ssize_t count = io_read_some(STDIN_FILENO, &block, &task, TASK_FOREVER, error);
        if (count < 0 && error->code == ERROR_CANCELLED)
            return error_fail(error, "cannot write to the client");
        if (count < 0)
            return error_wrap(error, "the client's input");
        if (count == 0) {
            end_line(reader);
            return 0;
        }
        take_block(reader, &block);
    }
}

int server_run(struct error *error)
{
    if (scoped_begin(error) < 0)
        return -1;
    const int output_broken = wire_open(error);
    if (output_broken < 0)
        return -1;
    struct reader reader = {0};
    const int result = read_input(&reader, output_broken, error);
    buffer_free(&reader.line);
    workers_finish();
    return result;
}
