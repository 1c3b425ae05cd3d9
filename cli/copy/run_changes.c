#include "cli/copy/run_changes.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/json.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "model/run_limits.h"

#define REMOVED_MEMBER "removed"
/* For all paths together. */
#define NAMES_LIMIT (8 * MIB)

enum {
    PATH_LENGTH_LIMIT = 2048,
    BLOCK_SIZE = 65536
};

struct unpacking {
    struct archive *tar;
    int tree;
    json_t *paths;
    uint64_t content_bytes, name_bytes;
    size_t path_count, folder_count;
};

static int fail_broken(const struct unpacking *unpacking, struct error *error)
{
    const char *reason = archive_error_string(unpacking->tar);
    return error_fail(error, "the VM sent a broken archive: %s", reason ? reason : "a bad header");
}

static int fail_too_many(struct error *error)
{
    return error_fail(error, "it changed more than %d paths", RUN_CHANGES_PATH_LIMIT);
}

static int fail_long_names(struct error *error)
{
    return error_fail(error, "its paths come to more than %s", units_size(NAMES_LIMIT).text);
}

static size_t depth_of(const char *path)
{
    size_t depth = 1;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    return depth;
}

/* Checks and counts a path of the stream. Gives it without its "./", or NULL. */
static const char *admit_path(struct unpacking *unpacking, const char *sent, struct error *error)
{
    const char *path = text_starts(sent, "./") ? sent + strlen("./") : "";
    AUTO_FREE char *framed = text_format("/%s/", path);
    unpacking->name_bytes += strlen(path);
    if (strstr(framed, "/../") || strstr(framed, "/./") || strstr(framed, "//"))
        error_fail(error, "the VM sent \"%.200s\", which is no path inside the project", sent);
    else if (strlen(path) > PATH_LENGTH_LIMIT || depth_of(path) > RUN_CHANGES_DEPTH_LIMIT)
        error_fail(error, "a path is longer than %d bytes or deeper than %d levels: %.200s",
                   PATH_LENGTH_LIMIT, RUN_CHANGES_DEPTH_LIMIT, path);
    else if (++unpacking->path_count > RUN_CHANGES_PATH_LIMIT)
        fail_too_many(error);
    else if (unpacking->name_bytes > NAMES_LIMIT)
        fail_long_names(error);
    else
        return path;
    return NULL;
}

static int read_removed(struct unpacking *unpacking, struct error *error)
{
    AUTO_BUFFER struct buffer names = {0};
    char block[BLOCK_SIZE];
    la_ssize_t count;
    while ((count = archive_read_data(unpacking->tar, block, sizeof(block))) > 0) {
        buffer_add(&names, block, (size_t)count);
        if (names.length > NAMES_LIMIT)
            return fail_long_names(error);
    }
    if (count < 0)
        return fail_broken(unpacking, error);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        const char *path = admit_path(unpacking, names.data + at, error);
        if (!path)
            return -1;
        if (json_array_append_new(unpacking->paths, json_string(path)) < 0)
            return error_fail(error, "it removed or replaced %.200s, whose name is not UTF-8",
                              path);
    }
    return 0;
}

/* Opens the folder that is to hold `path`, making those that are missing, and following no link. */
static int open_parent(struct unpacking *unpacking, const char *path, struct error *error)
{
    AUTO_CLOSE int folder = fcntl(unpacking->tree, F_DUPFD_CLOEXEC, 0);
    const char *rest = path;
    for (const char *slash; (slash = strchr(rest, '/')); rest = slash + 1) {
        AUTO_FREE char *name = text_slice(rest, (size_t)(slash - rest));
        AUTO_CLOSE int above = memory_take_fd(&folder);
        const bool made = mkdirat(above, name, 0755) == 0;
        if (!made && errno != EEXIST)
            return error_errno(error, "cannot store %.200s", path);
        if (made && ++unpacking->folder_count > RUN_CHANGES_PATH_LIMIT)
            return fail_too_many(error);
        folder = openat(above, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            return error_errno(error, "cannot store %.200s", path);
    }
    return memory_take_fd(&folder);
}

static int write_file(struct unpacking *unpacking, int folder, const char *path, uint64_t size,
                      mode_t mode, struct error *error)
{
    AUTO_CLOSE int fd =
        openat(folder, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || fchmod(fd, (mode & 0777) | 0400) < 0)
        return error_errno(error, "cannot store %.200s", path);
    char block[BLOCK_SIZE];
    la_ssize_t count;
    while ((count = archive_read_data(unpacking->tar, block, sizeof(block))) > 0) {
        if ((uint64_t)count > size)
            return error_fail(error, "the VM sent more of %.200s than its stated size", path);
        size -= (uint64_t)count;
        if (io_write(fd, block, (size_t)count) < 0)
            return error_errno(error, "cannot store %.200s", path);
    }
    return count < 0 ? fail_broken(unpacking, error) : 0;
}

static int write_member(struct unpacking *unpacking, struct archive_entry *entry, const char *path,
                        struct error *error)
{
    const mode_t type = archive_entry_hardlink(entry) ? 0 : archive_entry_filetype(entry);
    const char *target = type == AE_IFLNK ? archive_entry_symlink(entry) : NULL;
    /* Of a sparse member this is the whole size, with its holes. */
    const uint64_t size = (uint64_t)archive_entry_size(entry);
    if (type != AE_IFREG && !target)
        return error_fail(error, "the VM sent %.200s, which is neither a file nor a link", path);
    if (size > RUN_CHANGES_BYTE_LIMIT - unpacking->content_bytes)
        return error_fail(error, "the files that it wrote are larger than %s",
                          units_size(RUN_CHANGES_BYTE_LIMIT).text);
    unpacking->content_bytes += size;
    AUTO_CLOSE int folder = open_parent(unpacking, path, error);
    if (folder < 0)
        return -1;
    if (!target)
        return write_file(unpacking, folder, path, size, archive_entry_perm(entry), error);
    if (symlinkat(target, folder, path_name(path)) < 0)
        return error_errno(error, "cannot store %.200s", path);
    return 0;
}

static int read_written(struct unpacking *unpacking, struct archive_entry *entry, const char *sent,
                        struct error *error)
{
    const char *path = admit_path(unpacking, sent, error);
    if (!path || write_member(unpacking, entry, path, error) < 0)
        return -1;
    /* JSON cannot list a name that is not UTF-8. With no baseline, that file counts as new. */
    json_array_append_new(unpacking->paths, json_string(path));
    return 0;
}

static int read_members(struct unpacking *unpacking, const char *archive, struct error *error)
{
    archive_read_support_format_tar(unpacking->tar);
    archive_read_support_format_empty(unpacking->tar);
    if (archive_read_open_filename(unpacking->tar, archive, BLOCK_SIZE) != ARCHIVE_OK)
        return fail_broken(unpacking, error);
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(unpacking->tar, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *sent = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
        const int result = text_equal(sent, REMOVED_MEMBER)
                               ? read_removed(unpacking, error)
                               : read_written(unpacking, entry, sent, error);
        if (result < 0)
            return -1;
    }
    return status == ARCHIVE_EOF ? 0 : fail_broken(unpacking, error);
}

int run_changes_unpack(const char *archive, const char *tree, const char *list, struct error *error)
{
    AUTO_CLOSE int folder = open(tree, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return error_errno(error, "cannot open %s", tree);
    json_auto_t *paths = json_array();
    struct unpacking unpacking = {.tar = archive_read_new(), .tree = folder, .paths = paths};
    const int result = read_members(&unpacking, archive, error);
    archive_read_free(unpacking.tar);
    if (result < 0)
        return -1;
    return json_dump_file(paths, list, JSON_COMPACT) < 0
               ? error_errno(error, "cannot write %s", list)
               : 0;
}
