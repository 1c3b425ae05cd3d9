/* Changes in short: a line for each, and their totals. */
#pragma once

#include "common/json.h"

/* `word` is "added", "modified", "removed" or "renamed". */
bool review_change_is(const json_t *change, const char *word);
/* What the reader must know of it, such as "risk: CI runs it", or "". Caller frees. */
char *review_marks(const json_t *change);

void review_print_list(const json_t *changes);
/* Such as "3 files changed, +10 -2; 1 with a risk". Caller frees. */
char *review_totals(const json_t *changes);
