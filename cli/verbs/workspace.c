#include "cli/client/caller.h"
#include "cli/output.h"
#include "cli/review/review.h"
#include "cli/verbs.h"
#include "cli/yardd.h"
#include "common/buffer.h"
#include "common/text.h"

/* As "HOST->VM" for each. Caller frees. */
static char *describe_ports(const json_t *ports)
{
    struct buffer text = {0};
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port) {
        const uintmax_t host_port = json_count(port, "host_port");
        const bool is_udp = text_equal(json_text(port, "transport"), "udp");
        if (host_port)
            buffer_printf(&text, "%s%ju->%ju%s", text.length ? ", " : "", host_port,
                          (uintmax_t)json_count(port, "guest_port"), is_udp ? "/udp" : "");
    }
    if (!text.length)
        buffer_add_text(&text, "-");
    return buffer_take(&text);
}

static int list(const struct invocation *invocation, struct error *error)
{
    json_auto_t *result = yardd_list("workspace", json_pack("{ss}", "action", "ls"), error);
    if (!result)
        return -1;
    const json_t *workspaces = json_at(result, "workspaces");
    if (invocation->json)
        return output_json(workspaces);
    json_auto_t *rows = json_pack("[[sssss]]", "NAME", "STATE", "MADE", "FROM", "PORTS (HOST->VM)");
    size_t index;
    json_t *entry;
    json_array_foreach (workspaces, index, entry) {
        AUTO_FREE char *ports = describe_ports(json_at(entry, "ports"));
        const char *from = json_text(entry, "from");
        json_array_append_new(
            rows, json_pack("[sssss]", json_text(entry, "name"), json_text(entry, "state"),
                            json_text(entry, "created"), *from ? from : "-", ports));
    }
    output_table(rows);
    return 0;
}

static int create(const struct invocation *invocation, const char *name, struct error *error)
{
    const char *from = invocation_value(invocation, "from");
    if (from && !*from)
        return error_set(error, ERROR_USAGE, "--from needs the name of a snapshot");
    json_t *fields = json_pack("{ss so so}", "action", "new", "name", json_printable(name), "from",
                               json_printable(from ? from : ""));
    json_auto_t *result = yardd_call("workspace", fields, error);
    if (!result)
        return -1;
    if (invocation->json)
        return output_json(json_at(result, "workspace"));
    output_line("The workspace %s is ready.", name);
    output_line("Work in it with `yard -w %s box`, and review with `yard workspace diff %s`.", name,
                name);
    return 0;
}

static int remove_one(const struct invocation *invocation, const char *name, struct error *error)
{
    json_t *fields = json_pack("{ss so sb}", "action", "rm", "name", json_printable(name), "force",
                               json_flag(invocation->options, "force"));
    json_auto_t *result = yardd_call("workspace", fields, error);
    return result ? 0 : -1;
}

static const struct action_option action_options[] = {
    {"from", "new"}, {"force", "rm"}, {"stat", "diff"}, {"digest", "apply"}, {0}};

static int run_workspace(const struct invocation *invocation, struct error *error)
{
    const char *action = invocation->operands[0];
    char *const *rest = invocation->operands + 1;
    size_t count = invocation->operand_count - 1;
    if (invocation_check_action(invocation, "workspace", action, action_options, error) < 0)
        return -1;
    if (text_equal(action, "ls") && count == 0)
        return list(invocation, error);
    if (text_equal(action, "new") && count == 1)
        return create(invocation, rest[0], error);
    const char *name = caller_workspace();
    if (!name && count) {
        name = *rest++;
        count--;
    }
    if (name && text_equal(action, "rm") && count == 0)
        return remove_one(invocation, name, error);
    const bool takes_paths = text_equal(action, "diff") || text_equal(action, "apply");
    if (name && (takes_paths || (text_equal(action, "undo") && count == 0)))
        return review_verb(invocation, action, json_pack("{so}", "workspace", json_printable(name)),
                           rest, count, error);
    error_set(error, ERROR_USAGE,
              "`yard workspace` takes ls, or new, diff, apply, undo or rm with a name");
    return error_hint(error, "see `yard workspace --help`");
}

static const struct verb_option workspace_options[] = {
    {"from", 0, "SNAPSHOT", "new: start with this snapshot's images, containers and volumes"},
    {"stat", 0, NULL, "diff: list the files, without their lines"},
    {"digest", 0, "DIGEST", "apply: refuse unless the changes are those that diff showed"},
    {"force", 'f', NULL, "rm: drop unapplied changes and unfetched commits"},
    {0},
};

const struct verb verb_workspace = {
    .name = "workspace",
    .function = run_workspace,
    .summary = "Work on a private copy of the project, in a VM of its own",
    .description = "  new NAME              Copy the working tree, and start a VM on the copy\n"
                   "  ls                    List the workspaces and their ports\n"
                   "  diff NAME [PATH...]   Show what apply would write\n"
                   "  apply NAME [PATH...]  Write its changes to the project, all or none\n"
                   "  undo NAME             Take the last apply back\n"
                   "  rm NAME               Delete the copy, its VM and its data\n"
                   "`yard -w NAME VERB` runs most other verbs on a workspace, and `git fetch\n"
                   "yard::NAME` takes its commits.",
    .operands = "new|ls|diff|apply|undo|rm [NAME] [PATH...]",
    .least = 1,
    .most = SIZE_MAX,
    .flags = VERB_REPORTS,
    .options = workspace_options,
};
