/* What one apply or undo does, as a list of steps, and its stored form. */
#pragma once

#include <sys/types.h>

#include "review/journal/journal.h"

#define AUTO_RECORD __attribute__((cleanup(journal_record_free)))

struct journal_state {
    enum journal_kind kind;
    mode_t mode; /* permissions, of a file or a folder */
    struct digest_text digest;
};

/* One of a folder's two states is absent. */
struct journal_step {
    char *path;
    struct journal_state before, after;
    char *source; /* has the content of `after`; it is not stored */
};

struct journal_record {
    bool is_undo;
    char *baseline;
    char *token; /* makes the names unique that it uses in the repo */
    struct journal_step *steps;
    size_t count;
};

/* Adds a step in which all but the path is blank. The result lasts until the next is added. */
struct journal_step *journal_record_add(struct journal_record *record, const char *path);
bool journal_step_is_folder(const struct journal_step *step);
void journal_record_free(struct journal_record *record);

void journal_record_put(const struct journal_record *record, struct buffer *into);
int journal_record_read(const char *path, struct journal_record *record, struct error *error);
