#pragma once

#include "daemon/init/survey.h"

struct question {
    const char *const *arguments;
    const char *const *variables; /* as NAME=VALUE, ending with NULL; may be NULL */
};

/*
 * Runs one of the user's programs so that the repo has no say in it: outside the repo, with no
 * folder of the repo on its PATH, and with next to none of the user's variables. Gives all that
 * it printed, even if it failed; or NULL if it is not installed. Blocks. Caller frees.
 */
char *ask_tool(const struct survey *survey, const struct question *question);
/* Where that would find the program, or NULL. Blocks. Caller frees. */
char *ask_tool_find(const struct survey *survey, const char *name);
