/*
 * One name in a folder that others can change at any moment. Nothing here follows a link or
 * blocks on a FIFO. A call that gives -1 leaves errno set.
 */
#pragma once

#include "review/journal/record.h"

struct journal_entry {
    struct journal_state state; /* absent also for a special file */
    bool is_special;            /* a socket, FIFO or device */
    bool has_writer;            /* a process has it open for writing */
};

/* The folder that holds `path`, which is below the repo. */
int journal_entry_open_parent(int repo, const char *path);
/* Whether errno says that the way to a path is missing, or has a file or a link on it. */
bool journal_entry_has_no_way(void);

/* Also writes the content, or the link's target, to `copy`, unless that is -1. */
int journal_entry_read(int folder, const char *name, int copy, struct journal_entry *entry);
/* The same for a path below the repo. One that has no way to it is absent. */
int journal_entry_find(int repo, const char *path, int copy, struct journal_entry *entry);
bool journal_entry_is(const struct journal_entry *entry, const struct journal_state *state);
bool journal_entry_exists(const struct journal_entry *entry);

/* Makes a file or link from `source`. It fails with EBADMSG if that has another digest. */
int journal_entry_make(int folder, const char *name, const struct journal_state *state,
                       const char *source);
