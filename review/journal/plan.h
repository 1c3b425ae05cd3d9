/* From edits to steps, by the repo as it is now. It writes nothing. */
#pragma once

#include "review/journal/record.h"

/* Each adds to a record without steps. They come in the order in which they must be taken. */
int journal_plan_apply(int repo, const struct journal_edit *edits, size_t count,
                       struct journal_record *record, struct error *error);
/* `saved` is the folder that has what `applied` replaced. */
int journal_plan_undo(int repo, const struct journal_record *applied, const char *saved,
                      struct journal_record *record, struct error *error);
