/*
 * The requests that list a folder. Its names are read once, when the guest asks for the first, and
 * an offset is a place in those bytes.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "share/host/rules.h"
#include "share/requests/operations.h"
#include "share/requests/telling.h"
#include "share/tree/handles.h"
#include "share/tree/resolve.h"

static void open_folder(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    struct node *node = node_find(id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = resolve_node(node, &entry);
    if (!failure && !S_ISDIR(entry_type(&entry)))
        failure = ENOTDIR;
    const int fd = failure || entry.fd < 0 ? -1 : disk_reopen(entry.fd, O_RDONLY | O_DIRECTORY);
    if (!failure && entry.fd >= 0 && fd < 0)
        failure = errno;
    const struct handle *handle = failure ? NULL : handle_new(node, fd);
    if (!handle) {
        fuse_reply_err(request, failure ? failure : ENFILE);
        return;
    }
    file->fh = handle->id;
    fuse_reply_open(request, file);
}

static void add_name(struct buffer *listing, const char *name)
{
    buffer_add(listing, name, strlen(name) + 1);
}

static bool is_dots(const char *name)
{
    return text_equal(name, ".") || text_equal(name, "..");
}

static int add_hosts_names(struct buffer *listing, int folder, const struct text_list *except)
{
    const int fd = disk_reopen(folder, O_RDONLY | O_DIRECTORY);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return errno;
    for (const struct dirent *found; (errno = 0, found = readdir(stream));)
        if (!is_dots(found->d_name) && !text_list_has(except, found->d_name))
            add_name(listing, found->d_name);
    const int failure = errno;
    closedir(stream);
    return failure;
}

/* `.git` comes first, so that removing a worktree ends its covers before it comes to them. */
static int add_names(struct buffer *listing, const struct entry *folder)
{
    AUTO_TEXT_LIST struct text_list placed = {0};
    if (!folder->path) {
        for (size_t i = 0; i < rules_given()->shares.count; i++)
            text_list_add_format(&placed, "%zu", i);
    } else if (rules_given()->guest_only.count) {
        text_list_add(&placed, ".git");
        cover_list_names(folder->path, &placed);
    }
    for (size_t i = 0; i < placed.count; i++)
        add_name(listing, placed.items[i]);
    return folder->fd < 0 ? 0 : add_hosts_names(listing, folder->fd, &placed);
}

static int read_listing(struct handle *handle)
{
    AUTO_ENTRY struct entry folder = ENTRY_NONE;
    AUTO_BUFFER struct buffer listing = {0};
    add_name(&listing, ".");
    add_name(&listing, "..");
    int failure = resolve_node(handle->node, &folder);
    if (!failure)
        failure = add_names(&listing, &folder);
    if (failure)
        return failure;
    return handle_keep_listing(handle, &listing) ? 0 : ENOMEM;
}

/* Gives false for a name that is hidden, or gone. */
static bool describe(struct node *folder, const char *name, bool looks_up,
                     struct fuse_entry_param *told)
{
    if (is_dots(name)) {
        const bool is_parent = name[1] && folder->parent;
        told->attr = tell_made_up(is_parent ? folder->parent : folder);
        return true;
    }
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = resolve_name(folder, name, &entry);
    if (failure == ENOENT)
        return false;
    if (!failure && looks_up && tell_entry(folder, name, &entry, told) == 0)
        return true;
    const struct stat *facts = &entry.facts.stat;
    told->attr.st_mode = facts->st_mode;
    told->attr.st_ino = facts->st_ino ? tell_inode_number(facts->st_dev, facts->st_ino) : NODE_TOP;
    return true;
}

static size_t put(fuse_req_t request, char *room, size_t size, const char *name,
                  const struct fuse_entry_param *told, size_t next, bool with_attributes)
{
    if (with_attributes)
        return fuse_add_direntry_plus(request, room, size, name, told, (off_t)next);
    return fuse_add_direntry(request, room, size, name, &told->attr, (off_t)next);
}

static void list(fuse_req_t request, size_t size, off_t offset, const struct fuse_file_info *file,
                 bool with_attributes)
{
    struct handle *handle = handle_find(file->fh);
    int failure = handle && S_ISDIR(handle->node->type) && offset >= 0 ? 0 : EBADF;
    if (!failure && (offset == 0 || !handle->listing.length))
        failure = read_listing(handle);
    if (failure) {
        fuse_reply_err(request, failure);
        return;
    }
    const struct buffer *listing = &handle->listing;
    AUTO_FREE char *reply = memory_new(size + 1);
    size_t used = 0, at = (size_t)offset;
    while (at > 0 && at < listing->length && listing->data[at - 1])
        at++;
    while (at < listing->length) {
        const char *name = listing->data + at;
        struct fuse_entry_param told = {0};
        if (put(request, NULL, 0, name, &told, 0, with_attributes) > size - used)
            break;
        at += strlen(name) + 1;
        if (describe(handle->node, name, with_attributes, &told))
            used += put(request, reply + used, size - used, name, &told, at, with_attributes);
    }
    fuse_reply_buf(request, reply, used);
}

static void list_names(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                       struct fuse_file_info *file)
{
    (void)id;
    list(request, size, offset, file, false);
}

static void list_entries(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                         struct fuse_file_info *file)
{
    (void)id;
    list(request, size, offset, file, true);
}

void listing_fill(struct fuse_lowlevel_ops *operations)
{
    operations->opendir = open_folder;
    operations->readdir = list_names;
    operations->readdirplus = list_entries;
}
