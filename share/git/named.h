/* The files in a checkout that git's settings name, such as the folder of `core.hooksPath`. */
#pragma once

#include <stdbool.h>

enum git_naming {
    GIT_UNNAMED,
    GIT_ABOVE_NAMED,
    GIT_NAMED, /* or below one that is */
};

enum git_naming git_naming_of(const char *path);
/* Whether a folder has a file that would be named if the folder became a checkout. */
bool git_would_name_in(const char *folder, bool as_worktree);
/* Drops what was read so far. */
void git_forget_names(void);
