/* The user's own settings of package managers, in files and variables. Blocks. */
#pragma once

#include "daemon/init/survey.h"

/* The caller's variable, or NULL if it is unset or empty. Borrowed. */
const char *user_files_variable(const struct survey *survey, const char *name);
/*
 * The text at a place such as "~/.npmrc", "$CARGO_HOME/config.toml" or "/etc/pip.conf", or NULL.
 * A file that the repo could have written is not the user's. Caller frees.
 */
char *user_files_read(struct survey *survey, const char *place);
