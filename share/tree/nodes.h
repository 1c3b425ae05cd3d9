/*
 * The files that the guest knows, by the numbers under which it asks for them.
 *
 * A node holds no descriptor. It stands for a name in its parent, and each request looks that path
 * up afresh. So the rules always see where a file is now, and a large tree costs only memory.
 */
#pragma once

#include "model/share.h"
#include "share/host/disk.h"

enum {
    NODE_TOP = 1 /* the id of the folder above the shares */
};

struct handle;

struct node {
    uint64_t id;
    struct node *parent; /* NULL for the top, whose children are the shares, named by number */
    char *name;
    const struct share *share;
    struct identity identity; /* zeroed for one that only the agent was shown */
    uint64_t lookups;
    struct handle *handles;
    /* What the guest believes. A time of 0 is one that it will ask for again. */
    off_t told_size;
    int64_t told_mtime;
    uint64_t told_in_batch; /* the latest batch in which the agent was given its size */
    struct node *next_watched;
    int watch;
    uint32_t children;
    mode_t type;
    bool has_name;     /* its parent's name leads to it; otherwise it only remembers that path */
    bool has_identity; /* that leads to it */
    bool is_removed;   /* by the guest, so that it has no path */
    bool has_aliases;  /* the guest knows it under other names too */
    bool is_renewed;   /* it has just taken the place of the file that it stood for */
    bool has_crossed_replies; /* the guest may have dropped its latest size for the agent's */
};

/* Forgets all but the top. `on_drop` sees each node before it is freed. */
void nodes_start(void (*on_drop)(struct node *node));
size_t nodes_count(void);

/* These give NULL if there is none. */
struct node *node_find(uint64_t id);
struct node *node_child(struct node *parent, const char *name);
/* The absolute path, with `name` added unless that is NULL. Caller frees. */
char *node_path(const struct node *node, const char *name);
/* The same from the top of the served file system, as "0/src/a". */
char *node_served_path(const struct node *node, const char *name);

/* The node for a file that was found under a name. It counts as one lookup. NULL at the limit. */
struct node *node_obtain(struct node *parent, const char *name, const struct facts *facts);
/* The same for a file that is not there. */
struct node *node_invent(struct node *parent, const char *name, mode_t type);
void node_forget(struct node *node, uint64_t lookups);

bool node_stands_for(const struct node *node, const struct facts *facts);
/* Has the node stand for the file that is now at its path, unless that could mix the two. */
bool node_renew(struct node *node, const struct facts *facts);
bool node_is_within(const struct node *node, const struct node *folder);
void node_move(struct node *node, struct node *parent, const char *name);
/* After these, no lookup finds it by its name, or by its file. */
void node_drop_name(struct node *node);
void node_drop_identity(struct node *node);
/* Frees it, if nothing holds it any more. */
void node_release(struct node *node);
