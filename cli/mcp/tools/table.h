/* Every tool. docs/mcp.md describes them, and a test compares the two. */
#pragma once

#include "cli/mcp/tool.h"

extern const struct tool tool_create_workspace, tool_list_workspaces, tool_remove_workspace;
extern const struct tool tool_run_command;
extern const struct tool tool_read_file, tool_write_file, tool_list_files;
extern const struct tool tool_diff_workspace;

/* NULL if there is none of that name. */
const struct tool *tools_find(const char *name);
/* The result of `tools/list`. */
json_t *tools_describe(void);
