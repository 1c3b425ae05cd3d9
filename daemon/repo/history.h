/* Asks git what a project's repository has ever held. git never sees the repository's config. */
#pragma once

#include "common/os/task.h"
#include "common/text_list.h"

/* Adds those of the paths that any commit has. Blocks. */
int history_find_paths(const char *project, const struct text_list *paths, struct text_list *found,
                       const struct task *task, struct error *error);
