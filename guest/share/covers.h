/* Guest-only folders: each is a folder of the data disk, mounted over a path in a share. */
#pragma once

#include "common/error.h"

enum cover_owner {
    COVER_OF_PROJECT,
    COVER_OF_WORKTREE, /* its content goes some time after the worktree has */
};

/* These block. The first does nothing if the folder is mounted already. */
int cover_mount(const char *project, const char *path, enum cover_owner owner, struct error *error);
void cover_unmount(const char *path);
/* Deletes what was kept for worktrees that are gone. */
void cover_sweep(void);
