/* The requests for what a file is, rather than for what it holds. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "share/changes/watches.h"
#include "share/filter/permit.h"
#include "share/requests/cover_wait.h"
#include "share/requests/operations.h"
#include "share/requests/telling.h"
#include "share/tree/handles.h"
#include "share/tree/resolve.h"

static int resolve_open_or_named(struct node *node, const struct fuse_file_info *file,
                                 struct entry *entry)
{
    const struct handle *handle = file ? handle_find(file->fh) : NULL;
    if (handle && handle->node == node && S_ISREG(node->type))
        return entry_of_open_file(handle->fd, entry);
    return resolve_node(node, entry);
}

static void get_attributes(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    struct node *node = node_find(id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = resolve_open_or_named(node, file, &entry);
    /* The guest can hold a pipe or a folder with no handle here, and those outlast their names. */
    if (failure == ESTALE && node && !node->has_name && !node->has_aliases) {
        struct stat attributes = tell_made_up(node);
        attributes.st_nlink = 0;
        fuse_reply_attr(request, &attributes, 0);
    } else if (failure || entry.cover != COVER_HERE ||
               !cover_wait_delays_attributes(request, node, entry.path)) {
        tell_reply_attributes(request, failure, node, &entry);
    }
}

static int set_size(struct entry *entry, off_t size)
{
    if (!S_ISREG(entry_type(entry)) || size < 0)
        return EINVAL;
    const int refusal = permit_content(entry, &(struct content_change){.offset = size});
    if (refusal)
        return refusal;
    AUTO_CLOSE int fd = disk_reopen(entry->fd, O_WRONLY);
    return fd < 0 || ftruncate(fd, size) < 0 ? errno : 0;
}

static int set_owner(const struct entry *entry, const struct stat *wanted, int which)
{
    const uid_t user = which & FUSE_SET_ATTR_UID ? wanted->st_uid : (uid_t)-1;
    const gid_t group = which & FUSE_SET_ATTR_GID ? wanted->st_gid : (gid_t)-1;
    return fchownat(entry->fd, "", user, group, AT_EMPTY_PATH) < 0 ? errno : 0;
}

static struct timespec time_to_set(bool is_set, bool is_now, struct timespec given)
{
    if (!is_set)
        return (struct timespec){.tv_nsec = UTIME_OMIT};
    return is_now ? (struct timespec){.tv_nsec = UTIME_NOW} : given;
}

static int set_times(const struct entry *entry, const struct stat *wanted, int which)
{
    const struct timespec times[] = {
        time_to_set(which & FUSE_SET_ATTR_ATIME, which & FUSE_SET_ATTR_ATIME_NOW, wanted->st_atim),
        time_to_set(which & FUSE_SET_ATTR_MTIME, which & FUSE_SET_ATTR_MTIME_NOW, wanted->st_mtim),
    };
    return utimensat(entry->fd, "", times, AT_EMPTY_PATH) < 0 ? errno : 0;
}

static int apply(struct entry *entry, const struct stat *wanted, int which)
{
    int failure = permit_change(entry);
    if (!failure && which & FUSE_SET_ATTR_SIZE)
        failure = set_size(entry, wanted->st_size);
    if (!failure && which & (FUSE_SET_ATTR_UID | FUSE_SET_ATTR_GID))
        failure = set_owner(entry, wanted, which);
    if (!failure && which & FUSE_SET_ATTR_MODE)
        failure = S_ISLNK(entry_type(entry)) ? EOPNOTSUPP
                                             : disk_set_mode(entry->fd, wanted->st_mode & ALLPERMS);
    if (!failure && which & (FUSE_SET_ATTR_ATIME | FUSE_SET_ATTR_MTIME))
        failure = set_times(entry, wanted, which);
    return failure ? failure : disk_facts(entry->fd, &entry->facts);
}

static void set_attributes(fuse_req_t request, fuse_ino_t id, struct stat *wanted, int which,
                           struct fuse_file_info *file)
{
    struct node *node = node_find(id);
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = resolve_open_or_named(node, file, &entry);
    if (!failure) {
        watches_expect_change(node);
        if (which & FUSE_SET_ATTR_SIZE)
            watches_expect_close(node);
        failure = apply(&entry, wanted, which);
    }
    tell_reply_attributes(request, failure, node, &entry);
}

static void read_link(fuse_req_t request, fuse_ino_t id)
{
    char target[PATH_MAX] = "";
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = resolve_node(node_find(id), &entry);
    if (!failure && readlinkat(entry.fd, "", target, sizeof(target) - 1) < 0)
        failure = errno;
    if (failure)
        fuse_reply_err(request, failure);
    else
        fuse_reply_readlink(request, target);
}

static void describe_file_system(fuse_req_t request, fuse_ino_t id)
{
    struct statvfs facts = {.f_bsize = 4096, .f_frsize = 4096, .f_namemax = NAME_MAX};
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    if (resolve_node(node_find(id), &entry) == 0 && entry.fd >= 0)
        fstatvfs(entry.fd, &facts);
    fuse_reply_statfs(request, &facts);
}

void attributes_fill(struct fuse_lowlevel_ops *operations)
{
    operations->getattr = get_attributes;
    operations->setattr = set_attributes;
    operations->readlink = read_link;
    operations->statfs = describe_file_system;
}
