/* Which host folders a VM gets, and what in them it may not change. Every call blocks. */
#pragma once

#include "common/os/task.h"
#include "model/plan.h"

/* Sets the plan's `shares`, and makes its `worktrees` absolute. `git_folder` may be NULL. */
int shares_plan(struct plan *plan, const char *git_folder, const struct task *task,
                struct error *error);
/* Makes the folder of worktrees and the guest-only ones, where they do not exist yet. */
int shares_prepare(const struct plan *plan, struct error *error);
