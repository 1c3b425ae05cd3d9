/* The host folders and files that a VM gets, and what in them it may not change. Pure. */
#pragma once

#include "common/text_list.h"

#define AUTO_SHARES __attribute__((cleanup(share_list_free)))

struct share {
    char *path;   /* absolute, the same on the host and in the guest */
    char *source; /* a folder of the host that the guest gets in that one's place, or NULL */
    bool writable;
    bool is_file;              /* a single plain file, and no folder */
    bool overlay;              /* the guest can write, but only to a layer of its own */
    struct text_list readonly; /* folders and files inside it, as relative paths */
    struct text_list pinned;   /* their parents, which the guest must not rename */
};

/* Sorted by path, so parents come first. A zeroed struct is an empty list. */
struct share_list {
    struct share *items;
    size_t count;
};

/* The result lasts until the list next changes. Gives NULL if that path is shared already. */
struct share *share_list_add(struct share_list *list, const char *path, bool writable);
/* The same, with all that a share of another list has. */
struct share *share_list_add_copy(struct share_list *list, const struct share *original);
const struct share *share_list_find(const struct share_list *list, const char *path);
/* Where the share's files are on the host. */
const char *share_source(const struct share *share);
/* Overwrites `to`, and frees nothing that it held. */
void share_list_copy(struct share_list *to, const struct share_list *from);
bool share_list_equal(const struct share_list *a, const struct share_list *b);
void share_list_free(struct share_list *list);

/* [{path, writable, pinned, readonly}], with `overlay`, `file` and `source` where they are set. */
json_t *share_list_to_json(const struct share_list *list);
int share_list_from_json(const json_t *array, struct share_list *list, struct error *error);
