/* What the guest is told of a file, and what follows from its knowing that. */
#pragma once

#include "share/filter/entry.h"
#include "share/requests/fuse.h"
#include "share/tree/nodes.h"

/* Makes or finds the entry's node, and describes it. Gives 0 or an errno. */
int tell_entry(struct node *parent, const char *name, const struct entry *entry,
               struct fuse_entry_param *told);
/* These two reply. `failure` is an errno to reply with instead, or 0. */
void tell_reply_entry(fuse_req_t request, int failure, struct node *parent, const char *name,
                      const struct entry *entry);
void tell_reply_attributes(fuse_req_t request, int failure, struct node *node,
                           const struct entry *entry);
/* The attributes of a node whose file is gone. */
struct stat tell_made_up(const struct node *node);
/* All shares are one file system to the guest, so files of two devices must differ in this. */
ino_t tell_inode_number(dev_t device, ino_t inode);
