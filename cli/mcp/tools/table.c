#include "cli/mcp/tools/table.h"

#include "common/text.h"

static const struct tool *const tools[] = {
    &tool_create_workspace, &tool_list_workspaces, &tool_remove_workspace, &tool_run_command,
    &tool_read_file,        &tool_write_file,      &tool_list_files,       &tool_diff_workspace,
};

const struct tool *tools_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (text_equal(name, tools[i]->name))
            return tools[i];
    return NULL;
}

json_t *tools_describe(void)
{
    json_t *list = json_array();
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        json_array_append_new(list, tool_describe(tools[i]));
    return json_pack("{so}", "tools", list);
}
