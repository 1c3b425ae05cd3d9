/*
 * The guest's kernel reads a file's content afresh at each open, but goes by the size that it was
 * last told. After the host has made a file longer, it would read the new text cut to the old
 * length. No reply to an open or a read can carry a size, so these two get the guest to ask.
 * Each gives true if it has dealt with the request.
 */
#pragma once

#include "share/filter/entry.h"
#include "share/requests/fuse.h"
#include "share/tree/nodes.h"

bool freshness_delays_open(fuse_req_t request, struct node *node, const struct entry *entry,
                           int flags);
/* For a file that has grown while it was open. `end` is where the read ends. */
bool freshness_delays_read(fuse_req_t request, struct node *node, const struct entry *entry,
                           off_t end);
