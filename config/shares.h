/* Which host folders a VM gets, and what in them it may not change. Every call blocks. */
#pragma once

#include "common/json.h"
#include "common/os/task.h"

/* Sets the plan's `shares`, and makes its `worktrees` absolute. `git_folder` may be NULL. */
int shares_plan(json_t *plan, const char *git_folder, const struct task *task, struct error *error);
/* Makes the folders that the plan protects or covers, where they do not exist yet. */
int shares_prepare(const json_t *plan, struct error *error);
/* Refuses what must never be a project or a share. `path` is a real path. */
int shares_check(const char *path, const struct task *task, struct error *error);
