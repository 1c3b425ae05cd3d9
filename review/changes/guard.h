/* The paths in a repo that an apply never writes. */
#pragma once

#include "review/changes/change.h"
#include "review/request.h"

/* Whether some file system takes the name for ".git". */
bool guard_is_git_name(const char *name);
/* Refuses each change at such a path. Blocks. */
void guard_changes(const struct review_request *request, struct change_list *changes);
