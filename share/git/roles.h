/* What a path is to git, and so what the guest may do with it. */
#pragma once

#include <sys/types.h>

#include "share/git/checks.h"

#define AUTO_GIT_FILE __attribute__((cleanup(git_file_free)))

enum git_role {
    GIT_DATA,    /* git only reads it, or does not know it */
    GIT_FIXED,   /* only the host may change it */
    GIT_CHECKED, /* its content must pass `check` after every change */
    /* A checked file in the making. Whoever made it renames it into place without looking. */
    GIT_DRAFT,
};

struct git_file {
    enum git_role role;
    git_check *check;
    char *folder; /* as in struct git_edit */
};

struct git_file git_file_at(const char *path, mode_t type);
void git_file_free(struct git_file *file);
