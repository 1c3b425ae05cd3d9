/* How a workspace's shares differ from its project's. */
#pragma once

#include "model/plan.h"

/*
 * Puts the workspace's copy in the project's place, and takes away every other share that would
 * show the repo, its git folder or its worktrees. `git_folder` is the trusted one, and may be NULL.
 */
void workspace_shares_seclude(struct plan *plan, const char *git_folder);
