/* What a tool says of itself. That drives its schema and the check of its arguments. */
#pragma once

#include "cli/mcp/call.h"

enum parameter_type {
    PARAMETER_TEXT,    /* not empty, and without NUL */
    PARAMETER_CONTENT, /* any string */
    PARAMETER_TEXTS,
    PARAMETER_INTEGER,
    PARAMETER_BOOLEAN,
};

struct tool_parameter {
    const char *name;
    enum parameter_type type;
    const char *description;
    bool is_required;
    json_int_t least, usual; /* of an integer; `usual` is its default */
    json_int_t most;         /* of an integer, or of the bytes in a string */
};

#define TOOL_NAME_LIMIT 255
#define TOOL_PATH_LIMIT 4095
/* The largest integer that every reader of JSON keeps exactly. */
#define TOOL_OFFSET_LIMIT ((1LL << 53) - 1)
#define TOOL_WORKSPACE_PARAMETER                                                                   \
    {"workspace", PARAMETER_TEXT, "The workspace's name.", .is_required = true,                    \
     .most = TOOL_NAME_LIMIT}

/*
 * Runs on the call's own thread, and fills `result`. The arguments are checked and have their
 * defaults. After a failure, what is in `result` goes to the client along with the error.
 */
typedef int tool_function(struct call *call, const json_t *arguments, json_t *result,
                          struct error *error);

enum tool_flag {
    TOOL_ONLY_READS = 1 << 0,
    TOOL_DESTROYS = 1 << 1, /* it may overwrite or delete something in a workspace */
    TOOL_REACHES_OUT = 1 << 2,
};

struct tool {
    const char *name;
    tool_function *function;
    const char *description;
    unsigned flags;
    const struct tool_parameter *parameters; /* ends with a NULL name */
};

/* Its entry in the result of `tools/list`. */
json_t *tool_describe(const struct tool *tool);
/* Checks the arguments, which may be NULL, and runs it. Gives the result of `tools/call`. */
json_t *tool_run(const struct tool *tool, struct call *call, json_t *arguments);
/* The result of a `tools/call` that never began. */
json_t *tool_refusal(const struct error *error);
