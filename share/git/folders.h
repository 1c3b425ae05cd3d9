/* Which folders git could take for a repository's own. */
#pragma once

#include <stdbool.h>

/* Whether a path's last name is ".git", in any spelling. */
bool git_is_dot_git(const char *path);
bool git_is_folder(const char *folder);
/* Whether any folder above the path is one. */
bool git_is_in_folder(const char *path);
/* Whether a file of this name could turn the folder that it is in into one. */
bool git_is_mark(const char *path);
