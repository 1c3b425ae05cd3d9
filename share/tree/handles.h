/* The files and folders that the guest has open. Only these hold descriptors. */
#pragma once

#include "share/tree/nodes.h"

struct handle {
    uint64_t id;
    struct node *node;
    struct handle *next, *previous; /* of the same node */
    int fd;                         /* -1 for a folder that the host does not have */
    bool is_writable;
    bool is_copy; /* see share/filter/copies.h */
    struct buffer listing;
};

/* Closes all. Call it before the nodes are forgotten. */
void handles_clear(void);
/* Takes over the descriptor, also when it gives NULL for too many. */
struct handle *handle_new(struct node *node, int fd);
/* Gives NULL if there is none. */
struct handle *handle_find(uint64_t id);
void handle_close(struct handle *handle);
/* Takes over the bytes of a folder's listing. Gives false if all together would be too large. */
bool handle_keep_listing(struct handle *handle, struct buffer *listing);
