/* The requests that add a name to a folder. */
#include <errno.h>
#include <fcntl.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "common/os/path.h"
#include "share/changes/watches.h"
#include "share/filter/permit.h"
#include "share/requests/operations.h"
#include "share/requests/telling.h"
#include "share/tree/handles.h"
#include "share/tree/resolve.h"

struct creation {
    struct node *parent;
    const char *name;
    mode_t mode; /* with the type */
    const char *link_target;
    int open_flags; /* of a plain file */

    /* The outcome. */
    int fd; /* of a plain file */
    bool is_copy;
};

/* The guest's root makes files as the host's user, as does any id that the jail does not map. */
static void act_for(const struct fuse_ctx *caller)
{
    if (caller->gid)
        setfsgid(caller->gid);
    if (caller->uid)
        setfsuid(caller->uid);
}

static int make_in(int folder, struct creation *creation)
{
    const char *name = creation->name;
    const mode_t permissions = creation->mode & ALLPERMS;
    switch (creation->mode & S_IFMT) {
    case S_IFREG:
        creation->fd =
            openat(folder, name, creation->open_flags | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
        return creation->fd;
    case S_IFDIR:
        return mkdirat(folder, name, permissions);
    case S_IFLNK:
        return symlinkat(creation->link_target, folder, name);
    default:
        return mknodat(folder, name, creation->mode, 0);
    }
}

/* Gives 0 if the name is free, and leaves its path in the entry. */
static int find_free_name(const struct node *parent, const char *name, struct entry *entry)
{
    if (parent && !parent->parent)
        return EROFS;
    const int failure = resolve_name(parent, name, entry);
    if (entry->is_hidden)
        return EPERM;
    if (failure == ENOENT && entry->path)
        return 0;
    return failure ? failure : EEXIST;
}

/* Finds what has just been made. The guest may have had a node for an earlier file of that name. */
static int find_made(struct node *parent, const char *name, struct entry *entry)
{
    struct node *earlier = node_child(parent, name);
    if (earlier)
        node_drop_name(earlier);
    entry_close(entry);
    return resolve_name(parent, name, entry);
}

static int create(fuse_req_t request, struct creation *creation, struct entry *entry)
{
    AUTO_CLOSE int folder = -1;
    int failure = find_free_name(creation->parent, creation->name, entry);
    const struct arrival arrival = {
        .path = entry->path, .type = creation->mode & S_IFMT, .link_target = creation->link_target};
    if (!failure)
        failure = permit_creation(&arrival, &creation->is_copy);
    if (!failure)
        failure = resolve_folder_of(entry, &folder);
    if (failure)
        return failure;
    watches_expect_name(creation->parent, creation->name);
    act_for(fuse_req_ctx(request));
    failure = make_in(folder, creation) < 0 ? errno : 0;
    setfsuid(geteuid());
    setfsgid(getegid());
    if (!failure)
        failure = find_made(creation->parent, creation->name, entry);
    if (!failure)
        guard_note_made(entry->path, &entry->facts);
    return failure;
}

static void create_and_reply(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                             const char *link_target)
{
    struct creation creation = {.parent = node_find(parent),
                                .name = name,
                                .mode = mode,
                                .link_target = link_target,
                                .open_flags = O_RDONLY,
                                .fd = -1};
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = create(request, &creation, &entry);
    memory_close_at(&creation.fd);
    tell_reply_entry(request, failure, creation.parent, name, &entry);
}

static void make_node(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                      dev_t device)
{
    (void)device;
    if (S_ISREG(mode) || S_ISFIFO(mode) || S_ISSOCK(mode))
        create_and_reply(request, parent, name, mode & (S_IFMT | ALLPERMS), NULL);
    else
        fuse_reply_err(request, EPERM);
}

static void make_folder(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode)
{
    create_and_reply(request, parent, name, S_IFDIR | (mode & ALLPERMS), NULL);
}

static void make_symlink(fuse_req_t request, const char *target, fuse_ino_t parent,
                         const char *name)
{
    create_and_reply(request, parent, name, S_IFLNK, target);
}

static int open_made(struct creation *creation, const struct entry *entry,
                     struct fuse_entry_param *told, struct fuse_file_info *file)
{
    /* The host may have been quick enough to replace it. */
    struct facts made;
    if (disk_facts(creation->fd, &made) || identity_compare(&made.identity, &entry->facts.identity))
        return ESTALE;
    const int failure = tell_entry(creation->parent, creation->name, entry, told);
    if (failure)
        return failure;
    struct node *node = node_find(told->ino);
    struct handle *handle = handle_new(node, memory_take_fd(&creation->fd));
    if (!handle) {
        node_forget(node, 1);
        return ENFILE;
    }
    handle->is_writable = creation->open_flags != O_RDONLY;
    handle->is_copy = creation->is_copy;
    file->fh = handle->id;
    return 0;
}

static void create_and_open(fuse_req_t request, fuse_ino_t parent, const char *name, mode_t mode,
                            struct fuse_file_info *file)
{
    struct creation creation = {.parent = node_find(parent),
                                .name = name,
                                .mode = S_IFREG | (mode & ALLPERMS),
                                .open_flags = file->flags & O_ACCMODE,
                                .fd = -1};
    struct fuse_entry_param told;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = create(request, &creation, &entry);
    /* The host has made it since the guest looked, so the guest should open that one. */
    if (failure == EEXIST && !(file->flags & O_EXCL))
        failure = ESTALE;
    if (!failure)
        failure = open_made(&creation, &entry, &told, file);
    memory_close_at(&creation.fd);
    if (failure)
        fuse_reply_err(request, failure);
    else
        fuse_reply_create(request, &told, file);
}

static int link_entry(struct node *node, struct node *parent, const char *name, struct entry *entry)
{
    AUTO_ENTRY struct entry source = ENTRY_NONE;
    AUTO_CLOSE int from = -1, to = -1;
    int failure = resolve_node(node, &source);
    if (!failure)
        failure = find_free_name(parent, name, entry);
    if (!failure && node->share != parent->share)
        failure = EXDEV;
    if (!failure)
        failure = source.is_nameless ? ENOENT : permit_link(&source, entry->path);
    if (!failure)
        failure = resolve_folder_of(&source, &from);
    if (!failure)
        failure = resolve_folder_of(entry, &to);
    if (failure)
        return failure;
    watches_expect_name(parent, name);
    if (linkat(from, path_name(source.path), to, name, 0) < 0)
        return errno;
    entry_close(&source);
    return find_made(parent, name, entry);
}

static void make_link(fuse_req_t request, fuse_ino_t id, fuse_ino_t parent_id, const char *name)
{
    struct node *parent = node_find(parent_id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = link_entry(node_find(id), parent, name, &entry);
    tell_reply_entry(request, failure, parent, name, &entry);
}

void creation_fill(struct fuse_lowlevel_ops *operations)
{
    operations->create = create_and_open;
    operations->mknod = make_node;
    operations->mkdir = make_folder;
    operations->symlink = make_symlink;
    operations->link = make_link;
}
