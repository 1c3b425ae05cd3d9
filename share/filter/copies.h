/*
 * `git worktree add` in the guest must write the protected files of the new checkout. It may, where
 * each is missing and comes out the same as the project's own.
 */
#pragma once

#include "share/git/guard.h"

bool copies_permit_arrival(const struct arrival *arrival);
bool copies_permit_write(const char *path, const struct content_change *change);
/* Whether the path is such a copy, and nothing is lost with it. */
bool copies_is_one(const char *path, mode_t type);
