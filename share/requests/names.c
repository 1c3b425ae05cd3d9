/* The requests that look a name up, remove it or change it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "share/changes/watches.h"
#include "share/filter/permit.h"
#include "share/requests/cover_wait.h"
#include "share/requests/operations.h"
#include "share/requests/telling.h"
#include "share/tree/resolve.h"

static void look_up(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
    struct node *parent = node_find(parent_id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = resolve_name(parent, name, &entry);
    tell_reply_entry(request, failure, parent, name, &entry);
}

static void forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups)
{
    struct node *node = node_find(id);
    if (node)
        node_forget(node, lookups);
    fuse_reply_none(request);
}

/* The shares themselves stay where they are. */
static int find_changeable(const struct node *parent, const char *name, struct entry *entry)
{
    return parent && !parent->parent ? EROFS : resolve_name(parent, name, entry);
}

static void note_gone(struct node *node, const struct entry *entry)
{
    guard_note_gone(entry->path, &entry->facts);
    if (!node)
        return;
    node_drop_name(node);
    node->is_removed = true;
    if (S_ISDIR(node->type) || entry->facts.stat.st_nlink < 2)
        node_drop_identity(node);
}

static void remove_name(fuse_req_t request, struct node *parent, const char *name, int flags)
{
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    AUTO_CLOSE int folder = -1;
    int failure = find_changeable(parent, name, &entry);
    if (!failure)
        failure = permit_removal(&entry);
    if (!failure && cover_wait_delays_removal(request, &entry))
        return;
    if (!failure)
        failure = resolve_folder_of(&entry, &folder);
    if (!failure) {
        watches_expect_name(parent, name);
        failure = unlinkat(folder, name, flags) < 0 ? errno : 0;
    }
    if (!failure)
        note_gone(node_child(parent, name), &entry);
    fuse_reply_err(request, failure);
}

static void remove_file(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, node_find(parent), name, 0);
}

static void remove_folder(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    remove_name(request, node_find(parent), name, AT_REMOVEDIR);
}

/* One end of a rename. */
struct end {
    struct node *parent;
    const char *name;
    struct entry entry;
    bool exists;
};

static int find_ends(struct end *from, struct end *to, unsigned flags)
{
    if (flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE))
        return EINVAL;
    int failure = find_changeable(from->parent, from->name, &from->entry);
    if (failure)
        return failure;
    failure = find_changeable(to->parent, to->name, &to->entry);
    to->exists = !failure;
    if (to->entry.is_hidden)
        return EPERM;
    if (failure && (failure != ENOENT || !to->entry.path || flags & RENAME_EXCHANGE))
        return failure;
    if (from->parent->share != to->parent->share)
        return EXDEV;
    return to->exists && flags & RENAME_NOREPLACE ? EEXIST : 0;
}

static int move_on_disk(struct end *from, struct end *to, unsigned flags)
{
    AUTO_CLOSE int from_folder = -1, to_folder = -1;
    int failure = permit_move(&from->entry, to->entry.path, to->exists ? &to->entry : NULL);
    if (!failure && flags & RENAME_EXCHANGE)
        failure = permit_move(&to->entry, from->entry.path, &from->entry);
    if (!failure)
        failure = resolve_folder_of(&from->entry, &from_folder);
    if (!failure)
        failure = resolve_folder_of(&to->entry, &to_folder);
    if (failure)
        return failure;
    watches_expect_name(from->parent, from->name);
    watches_expect_name(to->parent, to->name);
    return renameat2(from_folder, from->name, to_folder, to->name, flags) < 0 ? errno : 0;
}

static void move_nodes(const struct end *from, const struct end *to, bool exchanges)
{
    struct node *moved = node_child(from->parent, from->name);
    struct node *other = node_child(to->parent, to->name);
    guard_note_gone(from->entry.path, &from->entry.facts);
    if (moved == other)
        return;
    if (!exchanges)
        note_gone(other, &to->entry);
    /* The guest may have forgotten the old parent, which the first move would then free. */
    from->parent->lookups++;
    if (moved)
        node_move(moved, to->parent, to->name);
    if (other && exchanges)
        node_move(other, from->parent, from->name);
    node_forget(from->parent, 1);
}

static void rename_name(fuse_req_t request, fuse_ino_t parent, const char *name,
                        fuse_ino_t new_parent, const char *new_name, unsigned flags)
{
    struct end from = {.parent = node_find(parent), .name = name, .entry = ENTRY_NONE};
    struct end to = {.parent = node_find(new_parent), .name = new_name, .entry = ENTRY_NONE};
    int failure = find_ends(&from, &to, flags);
    if (!failure)
        failure = move_on_disk(&from, &to, flags);
    if (!failure)
        move_nodes(&from, &to, flags & RENAME_EXCHANGE);
    entry_close(&from.entry);
    entry_close(&to.entry);
    fuse_reply_err(request, failure);
}

void names_fill(struct fuse_lowlevel_ops *operations)
{
    operations->lookup = look_up;
    operations->forget = forget;
    operations->unlink = remove_file;
    operations->rmdir = remove_folder;
    operations->rename = rename_name;
}
