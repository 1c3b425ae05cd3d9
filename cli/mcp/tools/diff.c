/* The tool that shows what applying a workspace would write. */
#include <string.h>

#include "cli/mcp/scoped.h"
#include "cli/mcp/tools/table.h"

enum {
    PAGE_BYTES = 48 * 1024,
    PATCH_BYTES = 32 * 1024,
};

static void bound_patch(json_t *change)
{
    const char *patch = json_text(change, "patch");
    if (strlen(patch) <= PATCH_BYTES)
        return;
    size_t length = PATCH_BYTES;
    while (length && patch[length - 1] != '\n')
        length--;
    json_object_set_new(change, "patch", json_stringn(patch, length));
    json_object_set_new(change, "patch_cut", json_true());
}

/* It has at least one change, if any is left. */
static json_t *take_page(const json_t *changes, size_t offset)
{
    json_t *page = json_array();
    size_t bytes = 0;
    for (size_t i = offset; i < json_array_size(changes); i++) {
        json_t *change = json_array_get(changes, i);
        bound_patch(change);
        bytes += json_dumpb(change, NULL, 0, 0);
        if (bytes > PAGE_BYTES && i > offset)
            break;
        json_array_append(page, change);
    }
    return page;
}

static int diff_workspace(struct call *call, const json_t *arguments, json_t *result,
                          struct error *error)
{
    json_t *fields = json_pack("{ss sb}", "action", "diff", "patch", !json_flag(arguments, "stat"));
    json_object_set(fields, "workspace", json_at(arguments, "workspace"));
    if (json_at(arguments, "paths"))
        json_object_set(fields, "paths", json_at(arguments, "paths"));
    json_auto_t *diff = scoped_list(call, "changes", fields, error);
    if (!diff)
        return -1;
    const json_t *changes = json_at(diff, "changes");
    const size_t offset = (size_t)json_count(arguments, "offset");
    json_t *page = take_page(changes, offset);
    const size_t end = offset + json_array_size(page);
    json_object_set_new(result, "total", json_integer((json_int_t)json_array_size(changes)));
    if (end < json_array_size(changes))
        json_object_set_new(result, "next_offset", json_integer((json_int_t)end));
    json_object_set_new(result, "changes", page);
    return json_object_update_missing(result, diff);
}

const struct tool tool_diff_workspace = {
    .name = "diff_workspace",
    .function = diff_workspace,
    .description =
        "Show what would change in the user's files if they applied a workspace: each added, "
        "modified, removed or renamed file with its patch, and any conflict. patch_cut marks a "
        "patch that was too long. If there are more changes, it gives the next_offset to ask for.",
    .flags = TOOL_ONLY_READS,
    .parameters =
        (const struct tool_parameter[]){
            TOOL_WORKSPACE_PARAMETER,
            {"paths", PARAMETER_TEXTS, "Only these files or folders, from the project's folder.",
             .most = TOOL_PATH_LIMIT},
            {"stat", PARAMETER_BOOLEAN, .description = "Leave the patches out."},
            {"offset", PARAMETER_INTEGER, "How many changes to skip.", .most = TOOL_OFFSET_LIMIT},
            {0},
        },
};
