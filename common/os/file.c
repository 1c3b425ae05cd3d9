#include "common/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"

enum {
    /* A copy cannot be cancelled, and a VM may have written its source. */
    COPY_LIMIT = 256 * 1024 * 1024
};

bool file_exists(const char *path)
{
    struct stat facts;
    return lstat(path, &facts) == 0;
}

int file_read(const char *path, size_t limit, struct buffer *into, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot read %s", path);
    if (io_read_all(fd, limit, into, NULL, TASK_FOREVER, error) < 0)
        return error_wrap(error, "%s", path);
    return 0;
}

char *file_text(const char *path)
{
    struct buffer text = {0};
    struct error ignored;
    if (file_read(path, 4 * MIB, &text, &ignored) < 0)
        buffer_free(&text);
    return text_trim(buffer_take(&text));
}

char *file_tail(const char *path, size_t limit)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return text_copy("");
    const bool cut = lseek(fd, -(off_t)limit, SEEK_END) > 0;
    io_read_all(fd, limit, &text, NULL, TASK_FOREVER, &ignored);
    const char *line_end = strchr(buffer_text(&text), '\n');
    return text_trim(text_copy(cut && line_end ? line_end + 1 : buffer_text(&text)));
}

int file_write(const char *path, const char *text, mode_t mode, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, mode);
    if (fd < 0 || io_write(fd, text, strlen(text)) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

static int sync_path(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -1 : fsync(fd);
}

int file_commit(const char *from, const char *to, struct error *error)
{
    AUTO_FREE char *folder = path_parent(to);
    if (sync_path(from) < 0)
        return error_errno(error, "cannot write %s", to);
    if (rename(from, to) < 0)
        return error_errno(error, "cannot write %s", to);
    if (sync_path(folder) < 0)
        return error_errno(error, "cannot write %s", to);
    return 0;
}

/* Puts the draft in the place of `path` if `result`, that of writing it, is good. */
static int end_draft(const char *draft, const char *path, int result, struct error *error)
{
    if (result == 0)
        result = file_commit(draft, path, error);
    if (result < 0)
        unlink(draft);
    return result;
}

int file_replace(const char *path, const void *data, size_t length, struct error *error)
{
    AUTO_FREE char *draft = text_format("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot write %s", path);
    const int result =
        io_write(fd, data, length) < 0 ? error_errno(error, "cannot write %s", path) : 0;
    return end_draft(draft, path, result, error);
}

/* The paths are for messages. */
static int copy_content(int source, const char *from, int target, const char *to,
                        struct error *error)
{
    char block[65536];
    size_t total = 0;
    ssize_t count;
    while ((count = read(source, block, sizeof(block))) > 0) {
        total += (size_t)count;
        if (total > COPY_LIMIT) {
            errno = EFBIG;
            return error_fail(error, "%s: it is longer than %d bytes", from, COPY_LIMIT);
        }
        if (io_write(target, block, (size_t)count) < 0)
            return error_errno(error, "cannot write %s", to);
    }
    return count < 0 ? error_errno(error, "cannot read %s", from) : 0;
}

int file_copy(const char *from, const char *to, struct error *error)
{
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return error_errno(error, "cannot read %s", from);
    AUTO_FREE char *draft = text_format("%s.XXXXXX", to);
    AUTO_CLOSE int target = mkostemp(draft, O_CLOEXEC);
    if (target < 0)
        return error_errno(error, "cannot write %s", to);
    const int result = copy_content(source, from, target, to, error);
    return end_draft(draft, to, result, error);
}

int file_make_folders(const char *path, mode_t mode, struct error *error)
{
    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno == ENOENT && *path) {
        AUTO_FREE char *parent = path_parent(path);
        if (file_make_folders(parent, mode, error) < 0)
            return -1;
        if (mkdir(path, mode) == 0 || errno == EEXIST)
            return 0;
    }
    return error_errno(error, "cannot create %s", path);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

int file_remove_tree(const char *path, struct error *error)
{
    if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0 && errno != ENOENT)
        return error_errno(error, "cannot remove %s", path);
    return 0;
}

int file_each(const char *folder, int (*visit)(void *context, const char *folder, const char *name),
              void *context)
{
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    int result = 0;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (result == 0 && !text_equal(name, ".") && !text_equal(name, ".."))
            result = visit(context, folder, name);
        free(entries[i]);
    }
    free(entries);
    return result;
}

static int add_usage(void *total, const char *folder, const char *name)
{
    struct stat facts;
    AUTO_FREE char *path = path_join(folder, name);
    if (lstat(path, &facts) == 0)
        *(uint64_t *)total += (uint64_t)facts.st_blocks * 512;
    return 0;
}

uint64_t file_usage(const char *folder)
{
    uint64_t total = 0;
    file_each(folder, add_usage, &total);
    return total;
}

int file_lock(const char *path, const struct task *task, const char *waiting, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(error, "cannot open %s", path);
    for (bool first = true; flock(fd, LOCK_EX | LOCK_NB) < 0; first = false) {
        if (errno != EWOULDBLOCK)
            return error_errno(error, "cannot lock %s", path);
        if (first && waiting)
            task_report(task, TASK_STEP, "%s", waiting);
        if (task_sleep(task, 20, error) < 0)
            return -1;
    }
    return memory_take_fd(&fd);
}

int file_refuse_links(const char *path, const char *share, struct error *error)
{
    for (size_t end = 1; path[end - 1]; end++) {
        if (path[end] && path[end] != '/')
            continue;
        AUTO_FREE char *step = text_slice(path, end);
        AUTO_FREE char *parent = path_parent(step);
        AUTO_FREE char *real_parent = realpath(parent, NULL);
        struct stat facts;
        if (real_parent && path_below(share, real_parent) && lstat(step, &facts) == 0 &&
            S_ISLNK(facts.st_mode))
            return error_set(error, ERROR_CONFIG,
                             "%s is a symbolic link, and yard follows none in a shared folder",
                             step);
    }
    return 0;
}

int file_open_beneath(const char *folder, const char *relative, int flags)
{
    AUTO_CLOSE int base = open(folder, SYSTEM_PATH_ONLY | O_DIRECTORY | O_CLOEXEC);
    return base < 0 ? -1 : system_open_beneath(base, relative, flags);
}
