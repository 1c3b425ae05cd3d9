/* The tools that make, list and remove workspaces. */
#include "cli/mcp/scoped.h"
#include "cli/mcp/tools/table.h"

static int ask(struct call *call, const char *action, const json_t *arguments, json_t *result,
               struct error *error)
{
    json_t *fields = json_pack("{ss sO* sO*}", "action", action, "name",
                               json_at(arguments, "workspace"), "from", json_at(arguments, "from"));
    json_auto_t *answer = scoped_call(call, "workspace", fields, error);
    return answer ? json_object_update(result, answer) : -1;
}

static int create_workspace(struct call *call, const json_t *arguments, json_t *result,
                            struct error *error)
{
    return ask(call, "new", arguments, result, error);
}

static int list_workspaces(struct call *call, const json_t *arguments, json_t *result,
                           struct error *error)
{
    return ask(call, "ls", arguments, result, error);
}

static int remove_workspace(struct call *call, const json_t *arguments, json_t *result,
                            struct error *error)
{
    json_auto_t *ignored = json_object();
    if (ask(call, "rm", arguments, ignored, error) < 0)
        return -1;
    return json_object_set(result, "removed", json_at(arguments, "workspace"));
}

const struct tool tool_create_workspace = {
    .name = "create_workspace",
    .function = create_workspace,
    .description = "Make a workspace: a private copy of the project's files as they are now, "
                   "without ignored or hidden ones, in a running VM of its own.",
    .parameters =
        (const struct tool_parameter[]){
            {"workspace", PARAMETER_TEXT, "A name for it, such as fix-login.", .is_required = true,
             .most = TOOL_NAME_LIMIT},
            {"from", PARAMETER_TEXT,
             "A snapshot of the project, whose container images and volumes it starts with.",
             .most = TOOL_NAME_LIMIT},
            {0},
        },
};

const struct tool tool_list_workspaces = {
    .name = "list_workspaces",
    .function = list_workspaces,
    .description = "List the project's workspaces, with the state of each VM and the host ports at "
                   "which its published ports can be reached.",
    .flags = TOOL_ONLY_READS,
    .parameters = (const struct tool_parameter[]){{0}},
};

const struct tool tool_remove_workspace = {
    .name = "remove_workspace",
    .function = remove_workspace,
    .description = "Delete a workspace with its VM, containers and volumes. It is refused while "
                   "the workspace has changes that the user has not applied.",
    .flags = TOOL_DESTROYS,
    .parameters = (const struct tool_parameter[]){TOOL_WORKSPACE_PARAMETER, {0}},
};
