/*
 * The guest's kernel reads a file's content afresh at each open, but goes by the size that it was
 * last told. After the host has made a file longer, it would read the new text cut to the old
 * length. No reply to an open or a read can carry a size, so those get the guest to ask.
 */
#pragma once

#include "share/filter/entry.h"
#include "share/requests/fuse.h"
#include "share/tree/nodes.h"

/* For each reply that gives the guest a file's size. */
void freshness_note_told(struct node *node);

/* These two give true if they have dealt with the request. */
bool freshness_delays_open(fuse_req_t request, struct node *node, const struct entry *entry,
                           int flags);
/* For a file that has grown while it was open. `end` is where the read ends. */
bool freshness_delays_read(fuse_req_t request, struct node *node, const struct entry *entry,
                           off_t end);
