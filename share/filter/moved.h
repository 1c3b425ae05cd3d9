/*
 * A share stays with its folder when the host renames that. Its path may then belong to another
 * folder, such as a fresh clone, so the guest must not go on writing as if it were there.
 */
#pragma once

#include <stdbool.h>

/* Notes where each share is now. */
void moved_start(void);
/* Whether the share of that path has been moved since. */
bool moved_away(const char *path);
