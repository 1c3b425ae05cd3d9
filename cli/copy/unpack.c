#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/copy/tree.h"
#include "cli/output.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"

/* Only leading ".." are taken, since after a name that is itself a link one could lead anywhere. */
static bool stays_inside(const char *relative, const char *link)
{
    size_t depth = 0;
    for (const char *at = relative; *at; at++)
        depth += *at == '/';
    for (; text_starts(link, "../") && depth > 1; depth--)
        link += strlen("../");
    AUTO_FREE char *framed = text_format("/%s/", link);
    return depth > 0 && link[0] != '/' && !strstr(framed, "/../");
}

static int write_file(struct archive *tar, struct archive_entry *entry, int folder,
                      const char *name)
{
    /* Its owner can always read it, or a run could keep its results from being signed. */
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                               (archive_entry_perm(entry) & 0777) | 0400);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {.tv_sec = archive_entry_mtime(entry)}};
    if (fd < 0)
        return -1;
    errno = EIO;
    return archive_read_data_into_fd(tar, fd) == ARCHIVE_OK ? futimens(fd, times) : -1;
}

static int make_folder(struct archive_entry *entry, int folder, const char *name)
{
    const mode_t mode = (archive_entry_perm(entry) & 0777) | 0700;
    return mkdirat(folder, name, mode) == 0 || errno == EEXIST ? 0 : -1;
}

/* `relative` starts with the target's own name. */
static int place(struct archive *tar, struct archive_entry *entry, const char *base,
                 const char *relative)
{
    AUTO_FREE char *parent = path_parent(relative);
    AUTO_CLOSE int folder = file_open_beneath(base, parent, SYSTEM_PATH_ONLY | O_DIRECTORY);
    const char *name = path_name(relative), *link = archive_entry_symlink(entry);
    const mode_t type = archive_entry_filetype(entry);
    if (folder < 0)
        return -1;
    if (type == AE_IFDIR)
        return make_folder(entry, folder, name);
    const bool is_inner_link = type == AE_IFLNK && link && stays_inside(relative, link);
    if (archive_entry_hardlink(entry) || (type != AE_IFREG && !is_inner_link)) {
        output_notice("left out %s, which is a special file or a link that leads outside the copy",
                      relative);
        return 0;
    }
    if (unlinkat(folder, name, 0) < 0 && errno != ENOENT)
        return -1;
    return is_inner_link ? symlinkat(link, folder, name) : write_file(tar, entry, folder, name);
}

static int unpack_entries(struct archive *tar, const char *target, struct error *error)
{
    AUTO_FREE char *base = path_parent(target);
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK ||
           status == ARCHIVE_WARN) {
        const char *sent = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "/";
        AUTO_FREE char *framed = text_format("/%s/", sent);
        if (sent[0] == '/' || strstr(framed, "/../"))
            return error_fail(error, "the VM sent the path %s, which leads outside the destination",
                              sent);
        AUTO_FREE char *inner = path_absolute("/", sent + strcspn(sent, "/"));
        AUTO_FREE char *relative = text_format("%s%s", path_name(target), inner[1] ? inner : "");
        if (place(tar, entry, base, relative) < 0)
            return error_errno(error, "cannot write %s/%s", base, relative);
    }
    return status == ARCHIVE_EOF
               ? 0
               : error_fail(error, "the VM sent a broken archive: %s", archive_error_string(tar));
}

int tree_unpack(int fd, const char *target, struct error *error)
{
    struct archive *tar = archive_read_new();
    archive_read_support_format_tar(tar);
    archive_read_support_format_empty(tar);
    const int result = archive_read_open_fd(tar, fd, 65536) == ARCHIVE_OK
                           ? unpack_entries(tar, target, error)
                           : error_fail(error, "the VM sent no archive");
    archive_read_free(tar);
    return result;
}
