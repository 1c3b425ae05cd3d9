/* The requests that open, read and write files. */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "share/changes/watches.h"
#include "share/filter/checkouts.h"
#include "share/filter/copies.h"
#include "share/filter/permit.h"
#include "share/requests/bounds.h"
#include "share/requests/freshness.h"
#include "share/requests/operations.h"
#include "share/tree/handles.h"
#include "share/tree/resolve.h"

/* Other requests wait meanwhile. */
#define COPY_LIMIT (64 * MIB)

static int reopen(struct node *node, struct entry *entry, int flags, struct handle **handle)
{
    const bool writes = (flags & O_ACCMODE) != O_RDONLY;
    int refusal = writes ? permit_change(entry) : 0;
    if (!refusal && flags & O_TRUNC)
        refusal = permit_content(entry, &(struct content_change){.offset = 0});
    if (refusal)
        return refusal;
    if (flags & O_TRUNC)
        watches_expect_change(node);
    const int fd = disk_reopen(entry->fd, flags & (O_ACCMODE | O_TRUNC));
    if (fd < 0)
        return errno;
    if (flags & O_TRUNC)
        node->told_size = node->told_mtime = 0;
    *handle = handle_new(node, fd);
    if (!*handle)
        return ENFILE;
    (*handle)->is_writable = writes;
    return 0;
}

static void open_file(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    struct node *node = node_find(id);
    struct handle *handle = NULL;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = resolve_node(node, &entry);
    if (!failure && !S_ISREG(entry_type(&entry)))
        failure = EINVAL;
    if (!failure && links_hide_content(&entry.facts, entry.is_nameless))
        failure = ENOENT;
    if (!failure && freshness_delays_open(request, node, &entry, file->flags))
        return;
    if (!failure)
        failure = reopen(node, &entry, file->flags, &handle);
    if (!handle) {
        fuse_reply_err(request, failure);
        return;
    }
    file->fh = handle->id;
    fuse_reply_open(request, file);
}

/* The host may have moved an open file to where the guest must not read or write it. */
static int find_open_file(const struct fuse_file_info *file, struct handle **handle,
                          struct entry *entry)
{
    *handle = handle_find(file->fh);
    if (!*handle || !S_ISREG((*handle)->node->type))
        return EBADF;
    return entry_of_open_file((*handle)->fd, entry);
}

static void read_file(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                      struct fuse_file_info *file)
{
    (void)id;
    static char block[TRANSFER_LIMIT];
    struct handle *handle;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = find_open_file(file, &handle, &entry);
    const ssize_t count = failure ? -1 : pread(handle->fd, block, size, offset);
    if (count < 0) {
        fuse_reply_err(request, failure ? failure : errno);
        return;
    }
    /* What was read counts, since the host may be writing at this moment. */
    entry.facts.stat.st_size = MAX(entry.facts.stat.st_size, count ? offset + count : 0);
    if (!freshness_delays_read(request, handle->node, &entry, offset + count))
        fuse_reply_buf(request, block, (size_t)count);
}

static int begin_write(const struct fuse_file_info *file, const struct content_change *change,
                       struct handle **handle, struct entry *entry)
{
    const int failure = find_open_file(file, handle, entry);
    if (failure)
        return failure;
    if (!(*handle)->is_writable)
        return EBADF;
    watches_expect_change((*handle)->node);
    if ((*handle)->is_copy)
        return copies_permit_write(entry->path, change) ? 0 : EROFS;
    return permit_content(entry, change);
}

static void note_written(struct node *node, off_t offset, size_t length)
{
    node->told_size = MAX(node->told_size, (off_t)((uint64_t)offset + length));
    node->told_mtime = 0;
}

static void cover_new_checkout(const char *written)
{
    if (!text_equal(path_name(written), ".git"))
        return;
    AUTO_FREE char *folder = path_parent(written);
    if (checkout_is_other(folder))
        watches_queue_covers(folder, true);
}

static void write_file(fuse_req_t request, fuse_ino_t id, const char *data, size_t size,
                       off_t offset, struct fuse_file_info *file)
{
    (void)id;
    /* The guest's idea of where the file ends may be old. */
    const bool appends = file->flags & O_APPEND && !file->writepage;
    const struct content_change change = {data, size, appends ? -1 : offset};
    const struct iovec block = {(void *)data, size};
    struct handle *handle;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = offset < 0 ? EINVAL : begin_write(file, &change, &handle, &entry);
    const ssize_t count =
        failure ? -1 : pwritev2(handle->fd, &block, 1, offset, appends ? RWF_APPEND : 0);
    if (count < 0) {
        fuse_reply_err(request, failure ? failure : errno);
        return;
    }
    note_written(handle->node, offset, (size_t)count);
    cover_new_checkout(entry.path);
    fuse_reply_write(request, (size_t)count);
}

static void allocate(fuse_req_t request, fuse_ino_t id, int mode, off_t offset, off_t length,
                     struct fuse_file_info *file)
{
    (void)id;
    struct handle *handle;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    int failure = begin_write(file, NULL, &handle, &entry);
    if (!failure && fallocate(handle->fd, mode, offset, length) < 0)
        failure = errno;
    if (!failure)
        note_written(handle->node, mode & FALLOC_FL_KEEP_SIZE ? 0 : offset + length, 0);
    fuse_reply_err(request, failure);
}

static void copy_range(fuse_req_t request, fuse_ino_t from_id, off_t from_offset,
                       struct fuse_file_info *from_file, fuse_ino_t to_id, off_t to_offset,
                       struct fuse_file_info *to_file, size_t length, int flags)
{
    (void)from_id, (void)to_id, (void)flags;
    struct handle *from, *to;
    AUTO_ENTRY struct entry source = ENTRY_NONE;
    AUTO_ENTRY struct entry target = ENTRY_NONE;
    int failure = find_open_file(from_file, &from, &source);
    if (!failure)
        failure = begin_write(to_file, NULL, &to, &target);
    const ssize_t count = failure ? -1
                                  : copy_file_range(from->fd, &from_offset, to->fd, &to_offset,
                                                    MIN(length, COPY_LIMIT), 0);
    if (count < 0) {
        fuse_reply_err(request, failure ? failure : errno);
        return;
    }
    note_written(to->node, count ? to_offset : 0, 0);
    fuse_reply_write(request, (size_t)count);
}

static void seek(fuse_req_t request, fuse_ino_t id, off_t offset, int whence,
                 struct fuse_file_info *file)
{
    (void)id;
    struct handle *handle;
    AUTO_ENTRY struct entry entry = ENTRY_NONE;
    const int failure = find_open_file(file, &handle, &entry);
    const off_t place = failure ? -1 : lseek(handle->fd, offset, whence);
    if (place < 0)
        fuse_reply_err(request, failure ? failure : errno);
    else
        fuse_reply_lseek(request, place);
}

static void synchronise(fuse_req_t request, fuse_ino_t id, int only_data,
                        struct fuse_file_info *file)
{
    (void)id;
    const struct handle *handle = handle_find(file->fh);
    const bool failed =
        handle && handle->fd >= 0 && (only_data ? fdatasync : fsync)(handle->fd) < 0;
    fuse_reply_err(request, failed ? errno : 0);
}

/* The agent's pretended opens have no handle. */
static void release(fuse_req_t request, fuse_ino_t id, struct fuse_file_info *file)
{
    (void)id;
    struct handle *handle = handle_find(file->fh);
    if (handle && handle->is_writable)
        watches_expect_close(handle->node);
    if (handle)
        handle_close(handle);
    fuse_reply_err(request, 0);
}

void content_fill(struct fuse_lowlevel_ops *operations)
{
    operations->open = open_file;
    operations->read = read_file;
    operations->write = write_file;
    operations->fallocate = allocate;
    operations->copy_file_range = copy_range;
    operations->lseek = seek;
    operations->fsync = operations->fsyncdir = synchronise;
    operations->release = operations->releasedir = release;
}
