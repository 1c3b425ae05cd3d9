/*
 * The checkouts in which the config's paths and patterns apply: the project's folder, each linked
 * worktree in it, and each checkout in the folder of worktrees.
 */
#pragma once

#include <stdbool.h>

#include "share/host/fold.h"

/* Whether the cut's folder lies where there can be one. This looks at no file. */
bool checkout_may_be_at(const struct cut *cut);
bool checkout_is_project(const struct cut *cut);
bool checkout_is_at(const struct cut *cut);
/* Whether a folder is one, other than the project's. */
bool checkout_is_other(const char *folder);
/* Whether a `.git` of that type, at that path, could make its folder one. */
bool checkout_may_begin_with(const char *dot_git, bool is_folder);
