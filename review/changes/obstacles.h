/* Finds what stands in a change's way in the repo: a file or link above it, or a folder at it. */
#pragma once

#include "review/changes/change.h"

/* Refuses such changes, or marks them as conflicts, unless other changes clear the way. Blocks. */
void obstacles_mark(int repo, struct change_list *changes);
