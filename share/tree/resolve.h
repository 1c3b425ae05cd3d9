/*
 * From a node to its file. Each call gives 0 or an errno. ESTALE makes the guest's kernel look the
 * path up again and repeat its request.
 */
#pragma once

#include "share/filter/entry.h"
#include "share/tree/nodes.h"

/* If its path holds another file and it is open, the entry is that of the open one. */
int resolve_node(struct node *node, struct entry *entry);
/* The entry has its path even if nothing is there. */
int resolve_name(const struct node *parent, const char *name, struct entry *entry);
/* Opens the folder that an entry is in, and makes it if it has so far only been shown. */
int resolve_folder_of(const struct entry *entry, int *fd);
