/* Pairs removed files with added ones that are the same, or mostly so. It touches no file. */
#pragma once

#include "review/changes/change.h"

/* Sets `other_end` in both changes of each pair. Nothing may be added to the list afterwards. */
void renames_find(struct change_list *changes);
