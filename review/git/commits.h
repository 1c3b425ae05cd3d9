/* Whether a guest has made commits that the user lacks. Of its repository, only refs are read. */
#pragma once

#include <stdbool.h>

/* For HEAD and the branches. `git_path` is that of a .git, in both folders. Blocks. */
bool commits_are_unfetched(int tree, int repo, const char *git_path);
