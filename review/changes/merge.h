/* Weighs each change against what the user has done at the same path since the baseline. */
#pragma once

#include "review/baseline/pack.h"
#include "review/changes/change.h"

/* Fills in `ours`, and then `merged`, `conflict` or `is_settled` as they apply. Blocks. */
void merge_changes(int repo, const struct pack *pack, struct change_list *changes);
