#include <unistd.h>

#include "cli/output.h"
#include "cli/posture.h"
#include "cli/review/review.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"
#include "model/project.h"

static char *command_of(const json_t *record)
{
    const json_t *words = json_at(record, "command");
    struct buffer text = {0};
    for (size_t i = 0; i < json_array_size(words); i++) {
        AUTO_FREE char *quoted = escape_sh(json_text_item(words, i));
        buffer_printf(&text, "%s%s", i ? " " : "", quoted);
    }
    return buffer_take(&text);
}

static char *outcome_of(const json_t *record)
{
    if (!text_equal(json_text(record, "outcome"), "exited"))
        return text_copy(json_text(record, "outcome"));
    return text_format("status %ju", (uintmax_t)json_count(record, "status"));
}

static int list(bool json, struct error *error)
{
    json_auto_t *result = yardd_list("runs", NULL, error);
    if (!result)
        return -1;
    if (json)
        return output_json(json_at(result, "runs"));
    json_auto_t *rows = json_pack("[[ssss]]", "ID", "STARTED", "OUTCOME", "COMMAND");
    size_t index;
    json_t *record;
    json_array_foreach (json_at(result, "runs"), index, record) {
        AUTO_FREE char *command = command_of(record);
        AUTO_FREE char *outcome = outcome_of(record);
        json_array_append_new(rows, json_pack("[ssss]", json_text(record, "id"),
                                              json_text(record, "started"), outcome, command));
    }
    output_table(rows);
    return 0;
}

static void show_changes(const json_t *record)
{
    if (!json_at(record, "changes") || text_equal(json_text(record, "outcome"), "running"))
        return;
    if (!json_flag(record, "changes.kept"))
        output_field("changes", "not kept: %s", json_text(record, "changes.reason"));
    else if (json_count(record, "changes.paths") == 0)
        output_field("changes", "none");
    else
        output_field("changes", "kept; see `yard runs diff %s`", json_text(record, "id"));
}

static void show(const json_t *record)
{
    AUTO_FREE char *command = command_of(record);
    AUTO_FREE char *outcome = outcome_of(record);
    AUTO_FREE char *variables = output_join(json_at(record, "variables"), "none");
    output_field("command", "%s", command);
    output_field("variables", "%s", variables);
    output_field("outcome", "%s%s%s", outcome, json_at(record, "error") ? ": " : "",
                 json_text(record, "error"));
    output_field("time", "%s to %s", json_text(record, "started"), json_text(record, "ended"));
    output_field("isolation", "%s", json_text(record, "isolation.tier"));
    posture_shares(json_at(record, "posture"));
    output_field("network", "%s", json_text(record, "posture.network.mode"));
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(record, "egress"), index, entry)
        output_field("", "%s: %s", json_text(entry, "host"), json_text(entry, "reason"));
    output_field("output", "%s/output%s", json_text(record, "folder"),
                 json_flag(record, "output_cut") ? " (cut short)" : "");
    output_field("results", "%s/results", json_text(record, "folder"));
    show_changes(record);
}

static int export(const json_t *record, struct error *error)
{
    AUTO_FREE char *helper = places_program("yard-tar");
    if (isatty(STDOUT_FILENO)) {
        error_set(error, ERROR_USAGE, "this writes a tar file, which a terminal cannot show");
        return error_hint(error, "run `yard runs export %s > run.tar`", json_text(record, "id"));
    }
    if (text_equal(json_text(record, "outcome"), "running"))
        return error_fail(error, "that run is still under way, so it cannot be exported yet");
    execl(helper, helper, "export", json_text(record, "folder"), json_text(record, "id"), NULL);
    return error_errno(error, "cannot start %s", helper);
}

static json_t *fetch_record(const char *id, bool remove, struct error *error)
{
    return yardd_list("runs", json_pack("{so sb}", "run", json_printable(id), "remove", remove),
                      error);
}

/* A file wins over a run of the same name, and is checked without yardd. */
static int verify(const struct invocation *invocation, const char *subject, struct error *error)
{
    json_auto_t *record = NULL;
    if (!file_exists(subject) && (text_equal(subject, "last") || project_is_id(subject))) {
        record = fetch_record(subject, false, error);
        if (!record)
            return -1;
    }
    AUTO_FREE char *helper = places_program("yard-tar");
    execl(helper, helper, "verify", invocation->json ? "json" : "text",
          record ? json_text(record, "folder") : subject, invocation_value(invocation, "key"),
          NULL);
    return error_errno(error, "cannot start %s", helper);
}

static int review(const struct invocation *invocation, const char *action, const char *id,
                  struct error *error)
{
    json_auto_t *record = fetch_record(id, false, error);
    if (!record)
        return -1;
    return review_verb(invocation, action, json_pack("{ss}", "run", json_text(record, "id")),
                       invocation->operands + 2, invocation->operand_count - 2, error);
}

static int check_usage(const struct invocation *invocation, const char *action, struct error *error)
{
    static const struct action_option owners[] = {
        {"key", "verify"}, {"stat", "diff"}, {"digest", "apply"}, {0}};
    if (invocation_check_action(invocation, "runs", action, owners, error) < 0)
        return -1;
    if (invocation->operand_count > 2 && !text_equal(action, "diff") &&
        !text_equal(action, "apply"))
        return error_set(error, ERROR_USAGE,
                         "only `yard runs diff` and `yard runs apply` take paths after the id");
    return 0;
}

static int run_runs(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0], *id = invocation->operands[1];
    if (check_usage(invocation, action, error) < 0)
        return -1;
    if (text_equal(action, "verify") && id)
        return verify(invocation, id, error);
    if (id &&
        (text_equal(action, "diff") || text_equal(action, "apply") || text_equal(action, "undo")))
        return review(invocation, action, id, error);
    if (text_equal(action, "ls") && !id)
        return list(invocation->json, error);
    if (!id ||
        !(text_equal(action, "show") || text_equal(action, "export") || text_equal(action, "rm")))
        return error_set(error, ERROR_USAGE,
                         "`yard runs` takes ls, or show, diff, apply, undo, export or rm with a "
                         "run's id or \"last\", "
                         "or verify with an id or a file");
    json_auto_t *record = fetch_record(id, text_equal(action, "rm"), error);
    if (!record)
        return -1;
    if (text_equal(action, "export"))
        return export(record, error);
    if (invocation->json)
        return output_json(record);
    if (text_equal(action, "show"))
        show(record);
    return 0;
}

static const struct verb_option runs_options[] = {
    {"key", 0, "KEY", "Verify that the record was signed with this key"},
    {"stat", 0, NULL, "With diff, list the changed files without their contents"},
    {"digest", 0, "DIGEST", "With apply, refuse unless the changes are those that diff showed"},
    {0},
};

const struct verb verb_runs = {
    .name = "runs",
    .function = run_runs,
    .summary = "Read the records that `yard run` has left, and apply its changes",
    .description =
        "  ls           List this project's runs\n"
        "  show ID      Show how a run ended, and which hosts it tried to reach\n"
        "  diff ID      Show what it changed in the project; paths after the ID choose a part\n"
        "  apply ID     Write those changes to the project, or only the paths after the ID\n"
        "  undo ID      Take back the last apply\n"
        "  export ID    Write its record, output and results to standard output, as a tar file\n"
        "  rm ID        Delete them, and its changes\n"
        "  verify FILE  Check the signature of such a tar file, on any machine; or of an ID\n"
        "In place of an ID, \"last\" means the newest run.",
    .operands = "ls|show|diff|apply|undo|export|rm|verify [ID|FILE] [PATH...]",
    .least = 1,
    .most = SIZE_MAX,
    .flags = VERB_REPORTS,
    .options = runs_options,
};
