/* Takes a record's steps in the repo, and takes them back. No file is deleted here. */
#pragma once

#include "review/journal/record.h"

/* Stops at the first step that fails, or that displaces something unexpected. */
int journal_moves_take(int repo, int staging, const struct journal_record *record,
                       struct error *error);
/*
 * Sees by itself which steps were taken, so it can be repeated. A path that was edited after its
 * step stays as it is. `saved` has copies of the old versions.
 */
int journal_moves_take_back(int repo, int staging, const struct journal_record *record,
                            const char *saved, struct error *error);
