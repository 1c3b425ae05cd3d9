/* A path at which the tree differs from its baseline, and what would become of it in the repo. */
#pragma once

#include "review/baseline/manifest.h"

struct change {
    char *path;
    const struct manifest_entry *base; /* NULL for a new path */
    struct content theirs;             /* in the tree; read once, and never again */
    struct content ours;               /* in the repo; not read if the path is refused */
    struct content merged;             /* only where both sides changed the file */
    char *conflict, *refused;          /* reasons, or NULL */
    bool is_settled;                   /* the repo already has the outcome */
    bool is_chosen;
    struct change *other_end; /* of a rename, which is a removal and an addition */
};

/* A zeroed struct is empty. */
struct change_list {
    struct change *items;
    size_t count, capacity;
};

/* What an apply would leave at the path. */
const struct content *change_outcome(const struct change *change);
bool change_is_removal(const struct change *change);
/* Whether it is chosen, and a diff has an entry for it. A rename has one, under its new name. */
bool change_is_reported(const struct change *change);
/* Whether an apply that chose it would write it. */
bool change_is_writable(const struct change *change);

/* The result lasts until the next change is added. */
struct change *change_list_add(struct change_list *list, const char *path,
                               const struct manifest_entry *base);
void change_list_sort(struct change_list *list);
/* These two need a sorted list. The second gives how many lie below, and where the first is. */
struct change *change_list_find(const struct change_list *list, const char *path);
size_t change_list_below(const struct change_list *list, const char *folder, size_t *first);
void change_list_free(struct change_list *list);
