/* Where a build keeps its files while it runs. Everything here blocks. */
#pragma once

#include "common/os/task.h"

struct workspace {
    char *folder;  /* on the data disk */
    char *private; /* in memory, for secrets, logins and sockets */
    unsigned names;
};

/* Once, before any thread starts. Removes what an earlier run left, and sets podman's TMPDIR. */
int workspace_prepare(struct error *error);
int workspace_open(struct workspace *workspace, struct error *error);
/* A path in `folder` or `private` that has not been given before. The caller frees it. */
char *workspace_path(struct workspace *workspace, const char *folder);
/* The real path of `name`; NULL if it is missing or leads out of `folder`. Caller frees. */
char *workspace_find_inside(const char *folder, const char *name);
/* Accepts a zeroed struct. */
void workspace_close(struct workspace *workspace);
/* Where podman keeps what RUN --mount=type=cache has stored. The caller frees it. */
char *workspace_cache_mounts(void);
