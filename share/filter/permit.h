/*
 * Whether the guest may make a change. Each call gives 0 or an errno. The server does one thing at
 * a time, so the guest can change nothing between such a call and the change itself.
 */
#pragma once

#include "share/filter/entry.h"
#include "share/git/guard.h"

/* `is_copy` is set for a protected file that may be made as copies.h says. */
int permit_creation(const struct arrival *arrival, bool *is_copy);
int permit_link(struct entry *source, const char *path);
int permit_removal(struct entry *entry);
/* One direction of a rename. `replaced` is NULL if nothing is at `path`. */
int permit_move(struct entry *source, const char *path, struct entry *replaced);
/* For its mode, owner or times, and for opening it to write. */
int permit_change(struct entry *entry);
/* `change` is as for guard_content. */
int permit_content(struct entry *entry, const struct content_change *change);
