/* Finds where a tree differs from its baseline. A guest may be writing it meanwhile. */
#pragma once

#include "review/changes/change.h"

/* Fills in each change's `theirs`, or refuses it, and sorts the list. Blocks. */
int scan_tree(int tree, int repo, const struct manifest *baseline, struct change_list *changes,
              struct error *error);
