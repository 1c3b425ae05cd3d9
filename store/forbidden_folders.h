/* The host folders that no VM may get, as its project or as a share. Every call blocks. */
#pragma once

#include "common/os/task.h"

/* Refuses such a folder, and any that holds one. `path` is a real path. */
int forbidden_folders_check(const char *path, const struct task *task, struct error *error);
/* An absolute path with its links resolved, as far as it exists. Caller frees. */
char *forbidden_folders_real_path(const char *path);
