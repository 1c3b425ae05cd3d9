/* The tool that runs a command in a workspace. */
#include "cli/mcp/guest_script.h"
#include "cli/mcp/scoped.h"
#include "cli/mcp/tools/table.h"
#include "common/net/refusal_notes.h"
#include "common/os/clock.h"
#include "common/os/program.h"

enum {
    COMMAND_LIMIT = 64 * 1024,
    HEAD_BYTES = 8 * 1024,
    TAIL_BYTES = 16 * 1024,
    USUAL_SECONDS = 120,
    MOST_SECONDS = 3600,
};

static void add_stream(json_t *result, const char *name, const char *cut_name,
                       const struct excerpt *stream)
{
    json_object_set_new(result, name, excerpt_to_json(stream));
    const uint64_t cut = excerpt_cut_bytes(stream);
    if (cut)
        json_object_set_new(result, cut_name, json_integer((json_int_t)cut));
}

/* A command that failed may have been refused a host, which only the user can allow. */
static void mention_refusals(struct call *call, const char *workspace, int64_t since)
{
    struct error ignored;
    json_t *fields = json_pack("{ss sI}", "workspace", workspace, "since", (json_int_t)since);
    json_auto_t *log = scoped_list(call, "net", fields, &ignored);
    AUTO_TEXT_LIST struct text_list notes = {0};
    refusal_notes_add(&notes, json_at(log, "destinations"));
    for (size_t i = 0; i < notes.count; i++)
        task_report(call_task(call), TASK_NOTICE, "%s", notes.items[i]);
}

static int run_command(struct call *call, const json_t *arguments, json_t *result,
                       struct error *error)
{
    const struct guest_script script = {
        .workspace = json_text(arguments, "workspace"),
        .name = "run",
        .arguments = PROGRAM_ARGUMENTS(json_text(arguments, "command")),
        .is_in_box = true,
        .seconds = (int)json_count(arguments, "timeout_seconds"),
    };
    const struct excerpt empty = {.head_limit = HEAD_BYTES, .tail_limit = TAIL_BYTES};
    AUTO_GUEST_OUTCOME struct guest_outcome outcome = {.output = empty, .errors = empty};
    const int64_t start = clock_wall();
    if (guest_script_run(call, &script, &outcome, error) < 0)
        return -1;
    if (outcome.status != 0 || outcome.timed_out)
        mention_refusals(call, script.workspace, start);
    add_stream(result, "stdout", "stdout_bytes_cut", &outcome.output);
    add_stream(result, "stderr", "stderr_bytes_cut", &outcome.errors);
    if (!outcome.timed_out)
        return json_object_set_new(result, "exit_code", json_integer(outcome.status));
    json_object_set_new(result, "timed_out", json_true());
    error_set(error, ERROR_DEADLINE, "the command was ended at its time limit of %d s",
              script.seconds);
    return error_hint(error, "raise `timeout_seconds`, or run it in the background");
}

const struct tool tool_run_command = {
    .name = "run_command",
    .function = run_command,
    .description =
        "Run a shell command in a workspace's VM, in the project's folder, with no input. Gives "
        "exit_code, stdout and stderr. Of a long output only the first 8 KiB and the last 16 KiB "
        "are kept; send it to a file to read it all. To leave a server running, start it with & "
        "and send its output to a file.",
    .flags = TOOL_DESTROYS | TOOL_REACHES_OUT,
    .parameters =
        (const struct tool_parameter[]){
            TOOL_WORKSPACE_PARAMETER,
            {"command", PARAMETER_TEXT, "The command, for bash.", .is_required = true,
             .most = COMMAND_LIMIT},
            {"timeout_seconds", PARAMETER_INTEGER, "When the command is ended.", .least = 1,
             .usual = USUAL_SECONDS, .most = MOST_SECONDS},
            {0},
        },
};
