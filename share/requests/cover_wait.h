/*
 * The requests that wait until the agent has mounted or unmounted a guest-only folder. Each call
 * gives true if it has dealt with the request.
 */
#pragma once

#include "share/filter/entry.h"
#include "share/requests/fuse.h"
#include "share/tree/nodes.h"

/* Whoever is about to enter a bare cover waits for its mount, and then looks the path up again. */
bool cover_wait_delays_attributes(fuse_req_t request, const struct node *node, char *path);
/* When a worktree's `.git` is removed, its covers must not stand in the way of the rest. */
bool cover_wait_delays_removal(fuse_req_t request, const struct entry *entry);
