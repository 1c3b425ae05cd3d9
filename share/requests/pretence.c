#include "share/requests/pretence.h"

#include <errno.h>

#include "share/requests/freshness.h"
#include "share/requests/telling.h"
#include "share/tree/resolve.h"

static const struct change *current;

void pretence_follow(const struct change *change)
{
    current = change;
}

static mode_t changed_type(void)
{
    return current->is_folder ? S_IFDIR : S_IFREG;
}

/* With no time to believe it in, nobody else in the guest is ever shown such an answer. */
static void reply_with(fuse_req_t request, struct node *node)
{
    if (node)
        fuse_reply_entry(request,
                         &(struct fuse_entry_param){.ino = node->id, .attr = tell_made_up(node)});
    else
        fuse_reply_err(request, ENOENT);
}

static struct node *looked_up(struct node *node)
{
    if (node)
        node->lookups++;
    return node;
}

/*
 * The node for what had the name before the change, or NULL. One that stands for what has the name
 * now must be left alone: the guest's kernel would take it for deleted.
 */
static struct node *outdated_node(struct node *parent, const char *name)
{
    struct node *node = parent && parent->parent ? node_child(parent, name) : NULL;
    if (!node || S_ISDIR(node->type) != current->is_folder)
        return NULL;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const bool is_there = resolve_name(parent, name, &entry) == 0;
    return is_there && node_stands_for(node, &entry.facts) ? NULL : node;
}

/* It replies with what is there if that has the type, and otherwise with a stand-in. */
static void reply_as_present(fuse_req_t request, struct node *parent, const char *name, mode_t type,
                             bool takes_any_file)
{
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const bool is_there = resolve_name(parent, name, &entry) == 0;
    const bool is_file_enough = takes_any_file && !S_ISDIR(type) && !S_ISDIR(entry_type(&entry));
    struct node *known = node_child(parent, name);
    if (is_there && (entry_type(&entry) == type || is_file_enough))
        tell_reply_entry(request, 0, parent, name, &entry);
    else if (known && known->type == type)
        reply_with(request, looked_up(known));
    else
        reply_with(request, node_invent(parent, name, type));
}

static bool is_known_folder(const struct node *node)
{
    return node && S_ISDIR(node->type);
}

/* A folder on the way may be gone by now, and its watchers still have events to come. */
static void look_up_on_the_way(fuse_req_t request, struct node *parent, const char *name)
{
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = resolve_name(parent, name, &entry);
    struct node *known = node_child(parent, name);
    if ((failure || !S_ISDIR(entry_type(&entry))) && is_known_folder(known))
        reply_with(request, looked_up(known));
    else
        tell_reply_entry(request, failure, parent, name, &entry);
}

static void look_up(fuse_req_t request, fuse_ino_t parent_id, const char *name)
{
    struct node *parent = node_find(parent_id);
    if (!is_known_folder(parent)) {
        fuse_reply_err(request, ESTALE);
    } else if (place_is(&current->target, parent_id, name)) {
        reply_with(request, current->is_folder ? NULL : looked_up(outdated_node(parent, name)));
    } else if (!place_is(&current->place, parent_id, name)) {
        look_up_on_the_way(request, parent, name);
    } else if (current->kind == REPLAY_CREATE) {
        fuse_reply_err(request, ENOENT);
    } else if (current->kind == REPLAY_DELETE || current->kind == REPLAY_MOVE) {
        struct node *outdated = looked_up(outdated_node(parent, name));
        reply_with(request, outdated ? outdated : node_invent(parent, name, changed_type()));
    } else {
        reply_as_present(request, parent, name, changed_type(), true);
    }
}

static void get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)file;
    struct node *node = node_find(id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    /* A node that is about to be deleted or moved must not take the place of its successor. */
    const bool is_leaving = node && node->parent &&
                            (current->kind == REPLAY_DELETE || current->kind == REPLAY_MOVE) &&
                            place_is(&current->place, node->parent->id, node->name);
    const int failure = is_leaving ? ENOENT : resolve_node(node, &entry);
    if (!failure || !node) {
        tell_reply_attributes(request, failure, node, &entry);
        return;
    }
    const struct stat attributes = tell_made_up(node);
    fuse_reply_attr(request, &attributes, 0);
}

/*
 * The guest's kernel takes the time in this reply for its own doing, and keeps its cached content.
 * So the time is a little off, and to be asked for again, at which it drops that content.
 */
static void set_attributes(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which,
                           struct fuse_file_info *file)
{
    (void)wanted, (void)which, (void)file;
    struct node *node = node_find(id);
    if (!node) {
        fuse_reply_err(request, ESTALE);
        return;
    }
    struct stat attributes = tell_made_up(node);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    if (resolve_node(node, &entry) == 0 && entry.fd >= 0) {
        const ino_t number = attributes.st_ino;
        attributes = entry.facts.stat;
        attributes.st_ino = number;
        attributes.st_mtim.tv_nsec ^= 1;
        node->told_size = attributes.st_size;
        node->told_mtime = 0;
    }
    freshness_note_told(node);
    fuse_reply_attr(request, &attributes, 0);
}

static void make(fuse_req_t request, fuse_ino_t parent_id, const char *name, mode_t type)
{
    struct node *parent = node_find(parent_id);
    if (is_known_folder(parent) && place_is(&current->place, parent_id, name))
        reply_as_present(request, parent, name, type, false);
    else
        fuse_reply_err(request, EPERM);
}

static void make_file(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                      dev_t device)
{
    (void)mode, (void)device;
    make(request, parent, name, S_IFREG);
}

static void make_folder(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    (void)mode;
    make(request, parent, name, S_IFDIR);
}

static void remove_name(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    struct node *node = outdated_node(node_find(parent), name);
    if (node)
        node_drop_name(node);
    /* The guest's kernel never uses a deleted folder again. */
    if (node && S_ISDIR(node->type))
        node_drop_identity(node);
    fuse_reply_err(request, 0);
}

static void rename_name(fuse_req_t request, fuse_ino_t parent, const char *name,
                        fuse_ino_t new_parent_id, const char *new_name, unsigned flags)
{
    (void)flags;
    if (!place_is(&current->place, parent, name) ||
        !place_is(&current->target, new_parent_id, new_name)) {
        fuse_reply_err(request, EPERM);
        return;
    }
    struct node *new_parent = node_find(new_parent_id);
    struct node *replaced = outdated_node(new_parent, new_name);
    if (replaced)
        node_drop_name(replaced);
    struct node *moved = outdated_node(node_find(parent), name);
    const bool has_place = new_parent && new_parent->parent && !node_child(new_parent, new_name);
    if (moved && has_place)
        node_move(moved, new_parent, new_name);
    else if (moved)
        node_drop_name(moved);
    fuse_reply_err(request, 0);
}

static void open_file(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    file->fh = 0;
    fuse_reply_open(request, file);
}

void pretence_fill(struct fuse_lowlevel_ops *operations)
{
    operations->lookup = look_up;
    operations->getattr = get_attributes;
    operations->setattr = set_attributes;
    operations->mknod = make_file;
    operations->mkdir = make_folder;
    operations->unlink = operations->rmdir = remove_name;
    operations->rename = rename_name;
    operations->open = open_file;
}
