#include <unistd.h>

#include "cli/client/caller.h"
#include "cli/mcp/server.h"
#include "cli/output.h"
#include "cli/verbs.h"

static int run_mcp(const struct invocation *invocation, struct error *error)
{
    (void)invocation;
    if (caller_workspace()) {
        error_set(error, ERROR_USAGE, "`yard mcp` serves all of a project's workspaces");
        return error_hint(error, "leave out -w");
    }
    if (isatty(STDIN_FILENO))
        output_notice("this verb is for an agent to start, and waits for JSON-RPC; Ctrl-D ends it");
    return server_run(error);
}

const struct verb verb_mcp = {
    .name = "mcp",
    .function = run_mcp,
    .summary = "Let an agent on the host use this project's workspaces",
    .description =
        "It serves the Model Context Protocol on standard input and output. The agent can make\n"
        "workspaces, run commands and edit files in them, and see their diffs. It cannot trust,\n"
        "allow, approve, read a secret or apply. Give your agent this command to start:\n"
        "  yard -C /path/to/project mcp",
};
