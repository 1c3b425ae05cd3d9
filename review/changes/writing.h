/* Hands the chosen changes to the journal, with the baseline that follows from them. */
#pragma once

#include "review/baseline/pack.h"
#include "review/changes/change.h"
#include "review/journal/journal.h"

/* With nothing to write, only the baseline moves. Blocks. */
int writing_apply(struct journal *journal, const char *baseline, const struct manifest *manifest,
                  struct pack *pack, const struct change_list *changes, struct error *error);
