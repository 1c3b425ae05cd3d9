/* The tools that read, write and list files. Only the guest ever looks a path up. */
#include <inttypes.h>
#include <nettle/base64.h>
#include <string.h>

#include "cli/mcp/guest_script.h"
#include "cli/mcp/tools/table.h"
#include "common/os/program.h"
#include "common/text.h"

enum {
    SECONDS = 60,
    USUAL_READ = 32 * 1024,
    READ_LIMIT = 256 * 1024,
    WRITE_LIMIT = 1024 * 1024,
    PAGE_ENTRIES = 200,
    OUTPUT_LIMIT = READ_LIMIT + 1024,
    COMPLAINT_LIMIT = 2048,
    LONGEST_CHARACTER = 4,
};

struct file_job {
    const char *script;
    uint64_t numbers[2]; /* its arguments after the path */
    const struct buffer *input;
};

static int bad_answer(struct error *error)
{
    return error_set(error, ERROR_PROTOCOL, "the VM gave an answer that makes no sense");
}

/* Fails unless the script succeeds, and leaves what it printed in `output`. */
static int run_job(struct call *call, const json_t *arguments, const struct file_job *job,
                   struct buffer *output, struct error *error)
{
    const char *given = json_text(arguments, "path");
    /* So no program takes it for an option. */
    AUTO_FREE char *path = text_format("%s%s", *given == '/' ? "" : "./", given);
    AUTO_FREE char *first = text_format("%" PRIu64, job->numbers[0]);
    AUTO_FREE char *second = text_format("%" PRIu64, job->numbers[1]);
    const struct guest_script script = {
        .workspace = json_text(arguments, "workspace"),
        .name = job->script,
        .arguments = PROGRAM_ARGUMENTS(path, first, second),
        .input = job->input,
        .seconds = SECONDS,
    };
    AUTO_GUEST_OUTCOME struct guest_outcome outcome = {.output.head_limit = OUTPUT_LIMIT,
                                                       .errors.head_limit = COMPLAINT_LIMIT};
    if (guest_script_run(call, &script, &outcome, error) < 0)
        return -1;
    if (outcome.timed_out)
        return error_set(error, ERROR_DEADLINE, "cannot %s %s: it took more than %d s", job->script,
                         path, SECONDS);
    if (outcome.status != 0) {
        AUTO_FREE char *complaint = excerpt_last_line(&outcome.errors);
        return error_fail(error, "cannot %s %s: %s", job->script, path,
                          *complaint ? complaint : "it was ended in the VM");
    }
    if (excerpt_cut_bytes(&outcome.output))
        return bad_answer(error);
    buffer_add(output, buffer_text(&outcome.output.head), outcome.output.head.length);
    return 0;
}

/* Takes a number, and the one byte that ends it, from the front. */
static int take_number(struct buffer *output, uint64_t *number, struct error *error)
{
    const size_t length = strspn(buffer_text(output), "0123456789");
    AUTO_FREE char *digits = text_slice(buffer_text(output), length);
    if (length == output->length || !text_to_number(digits, INT64_MAX, number))
        return bad_answer(error);
    buffer_drop(output, length + 1);
    return 0;
}

/* NULL unless the bytes are text. If more follows, a character that was cut is left for then. */
static json_t *as_text(const struct buffer *bytes, bool more_follows)
{
    if (memchr(buffer_text(bytes), '\0', bytes->length))
        return NULL;
    json_t *text = json_stringn(buffer_text(bytes), bytes->length);
    for (size_t cut = 1; !text && more_follows && cut < LONGEST_CHARACTER && cut < bytes->length;
         cut++)
        text = json_stringn(bytes->data, bytes->length - cut);
    return text;
}

static json_t *as_base64(const struct buffer *bytes)
{
    AUTO_FREE char *encoded = memory_new(BASE64_ENCODE_RAW_LENGTH(bytes->length) + 1);
    base64_encode_raw(encoded, bytes->length, (const uint8_t *)buffer_text(bytes));
    return json_string(encoded);
}

static int read_file(struct call *call, const json_t *arguments, json_t *result,
                     struct error *error)
{
    const uint64_t offset = json_count(arguments, "offset");
    const uint64_t length = json_count(arguments, "length");
    const struct file_job job = {.script = "read", .numbers = {offset, length}};
    AUTO_BUFFER struct buffer bytes = {0};
    if (run_job(call, arguments, &job, &bytes, error) < 0)
        return -1;
    uint64_t size;
    if (take_number(&bytes, &size, error) < 0)
        return -1;
    if (bytes.length > length)
        return bad_answer(error);
    const bool more_follows = bytes.length == length && offset + length < size;
    json_t *text = as_text(&bytes, more_follows);
    const uint64_t end = offset + (text ? json_string_length(text) : bytes.length);
    json_object_set_new(result, "size", json_integer((json_int_t)size));
    if (more_follows)
        json_object_set_new(result, "next_offset", json_integer((json_int_t)end));
    json_object_set_new(result, "base64", json_boolean(!text));
    return json_object_set_new(result, "content", text ? text : as_base64(&bytes));
}

static int decode_content(const json_t *arguments, struct buffer *bytes, struct error *error)
{
    const char *content = json_text(arguments, "content");
    const size_t length = json_string_length(json_at(arguments, "content"));
    if (!json_flag(arguments, "base64")) {
        buffer_add(bytes, content, length);
        return 0;
    }
    size_t count = BASE64_DECODE_LENGTH(length);
    AUTO_FREE uint8_t *decoded = memory_new(count + 1);
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &count, decoded, length, content) ||
        !base64_decode_final(&decoder))
        return error_set(error, ERROR_USAGE, "`content` is not valid base64");
    buffer_add(bytes, decoded, count);
    return 0;
}

static int write_file(struct call *call, const json_t *arguments, json_t *result,
                      struct error *error)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (decode_content(arguments, &bytes, error) < 0)
        return -1;
    const struct file_job job = {.script = "write",
                                 .numbers = {bytes.length, json_flag(arguments, "append")},
                                 .input = &bytes};
    AUTO_BUFFER struct buffer output = {0};
    if (run_job(call, arguments, &job, &output, error) < 0)
        return -1;
    return json_object_set_new(result, "bytes_written", json_integer((json_int_t)bytes.length));
}

static const char *name_type(char letter)
{
    switch (letter) {
    case 'f':
        return "file";
    case 'd':
        return "folder";
    case 'l':
        return "link";
    default:
        return "other";
    }
}

/* templates/mcp/list has the format. */
static int take_entry(struct buffer *output, json_t *entries, struct error *error)
{
    const char letter = output->data[0];
    buffer_drop(output, 1);
    uint64_t size;
    if (take_number(output, &size, error) < 0)
        return -1;
    const size_t length = strlen(buffer_text(output));
    if (length == output->length || length > TOOL_NAME_LIMIT)
        return bad_answer(error);
    json_t *entry =
        json_pack("{so ss}", "name", json_printable(output->data), "type", name_type(letter));
    if (letter == 'f')
        json_object_set_new(entry, "size", json_integer((json_int_t)size));
    buffer_drop(output, length + 1);
    return json_array_append_new(entries, entry);
}

static int list_files(struct call *call, const json_t *arguments, json_t *result,
                      struct error *error)
{
    const uint64_t offset = json_count(arguments, "offset");
    const struct file_job job = {.script = "list", .numbers = {offset, PAGE_ENTRIES + 1}};
    AUTO_BUFFER struct buffer output = {0};
    if (run_job(call, arguments, &job, &output, error) < 0)
        return -1;
    json_auto_t *entries = json_array();
    while (output.length && json_array_size(entries) < PAGE_ENTRIES)
        if (take_entry(&output, entries, error) < 0)
            return -1;
    if (output.length)
        json_object_set_new(result, "next_offset", json_integer((json_int_t)offset + PAGE_ENTRIES));
    return json_object_set(result, "entries", entries);
}

#define FILE_PARAMETER                                                                             \
    {"path", PARAMETER_TEXT,                                                                       \
     "The file, from the project's folder, or an absolute path in the VM.", .is_required = true,   \
     .most = TOOL_PATH_LIMIT}

const struct tool tool_read_file = {
    .name = "read_file",
    .function = read_file,
    .description = "Read a file in a workspace. Gives its size, and content, which is in base64 if "
                   "it is not UTF-8 text. If there is more, it gives the next_offset to ask for.",
    .flags = TOOL_ONLY_READS,
    .parameters =
        (const struct tool_parameter[]){
            TOOL_WORKSPACE_PARAMETER,
            FILE_PARAMETER,
            {"offset", PARAMETER_INTEGER, "How many bytes to skip.", .most = TOOL_OFFSET_LIMIT},
            {"length", PARAMETER_INTEGER, "The most bytes to give.", .least = 1,
             .usual = USUAL_READ, .most = READ_LIMIT},
            {0},
        },
};

const struct tool tool_write_file = {
    .name = "write_file",
    .function = write_file,
    .description = "Make or replace a file in a workspace, with any folders that it needs. A file "
                   "that exists keeps its mode.",
    .flags = TOOL_DESTROYS,
    .parameters =
        (const struct tool_parameter[]){
            TOOL_WORKSPACE_PARAMETER,
            FILE_PARAMETER,
            {"content", PARAMETER_CONTENT, "What to write; at most 1 MiB in one call.",
             .is_required = true, .most = WRITE_LIMIT},
            {"base64", PARAMETER_BOOLEAN, .description = "Whether content is in base64."},
            {"append", PARAMETER_BOOLEAN, .description = "Add to the file's end instead."},
            {0},
        },
};

const struct tool tool_list_files = {
    .name = "list_files",
    .function = list_files,
    .description = "List one folder of a workspace, sorted by name, 200 entries at a time. If "
                   "there are more, it gives the next_offset to ask for.",
    .flags = TOOL_ONLY_READS,
    .parameters =
        (const struct tool_parameter[]){
            TOOL_WORKSPACE_PARAMETER,
            {"path", PARAMETER_TEXT, "The folder. Without it, the project's folder is listed.",
             .most = TOOL_PATH_LIMIT},
            {"offset", PARAMETER_INTEGER, "How many entries to skip.", .most = TOOL_OFFSET_LIMIT},
            {0},
        },
};
