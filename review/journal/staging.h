/*
 * The folder at the repo's top through which files move. Each step has a slot there, which holds
 * the new version before the step and the old one after it.
 */
#pragma once

#include "review/journal/record.h"

struct journal_slot {
    char name[24];
};

enum journal_sweep {
    JOURNAL_SWEEP_ALL, /* no step has been taken */
    JOURNAL_SWEEP_BEFORE,
    JOURNAL_SWEEP_AFTER,
};

struct journal_slot journal_slot(size_t step);

/* Makes the folder if need be, and gives its descriptor. */
int journal_staging_open(int repo, const struct journal_record *record, struct error *error);
/* False if it was deleted after it had been filled, as `git clean -x` does, and made again. */
bool journal_staging_is_intact(int staging);
/* Fills the slots, and copies each version that will be displaced into `saved`. */
int journal_staging_fill(int repo, int staging, const struct journal_record *record,
                         const char *saved, struct error *error);
/*
 * Deletes the folder, and in it the version of each step that `sweep` names. Any other content
 * is somebody's edit: it moves to the repo's top, with a notice.
 */
int journal_staging_sweep(int repo, const struct journal_record *record, enum journal_sweep sweep,
                          struct text_list *notices, struct error *error);
