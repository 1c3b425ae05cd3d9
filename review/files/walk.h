/*
 * Visits all below a folder that a guest may be writing, in the order of the names. It never
 * follows a link, opens only folders, and ends at fixed limits. It blocks.
 */
#pragma once

#include <sys/stat.h>

#include "common/error.h"

enum {
    WALK_DEPTH_LIMIT = 100,
    WALK_PATH_LIMIT = 3500, /* bytes */
    WALK_ENTRY_LIMIT = 2000000,
};

struct walk_entry {
    const char *path; /* from the root */
    const char *name;
    struct stat facts;
};

enum walk_step {
    WALK_FAIL = -1,
    WALK_NEXT,
    WALK_ENTER, /* only for a folder */
};

struct walk_visitor {
    enum walk_step (*visit)(void *context, const struct walk_entry *entry, struct error *error);
    /* Follows each WALK_ENTER, unless the walk fails. May be NULL. */
    void (*leave)(void *context);
    /* For a folder that cannot be listed. If this is NULL, the walk fails there. */
    void (*unlisted)(void *context, const char *path, const char *reason);
    void *context;
};

/* Walks `path`, which is "" for the root itself. What vanishes meanwhile is left out. */
int walk_folder(int root, const char *path, const struct walk_visitor *visitor,
                struct error *error);
/* A path from the root, given that of its folder. Caller frees. */
char *walk_join(const char *folder, const char *name);
