#include "share/host/disk.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "share/host/fold.h"

static int root_folder = -1, own_process = -1;

static struct {
    const char *to, *from;
    mode_t type;
} supposed;

int identity_compare(const struct identity *a, const struct identity *b)
{
    return memcmp(a, b, sizeof(*a));
}

int64_t disk_nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

int disk_start(const char *root)
{
    memory_close_at(&own_process);
    memory_close_at(&root_folder);
    own_process = open("/proc/self", O_PATH | O_CLOEXEC);
    if (own_process < 0)
        return errno;
    if (root && (chdir(root) < 0 || chroot(".") < 0))
        return errno;
    root_folder = open("/", O_PATH | O_CLOEXEC);
    return root_folder < 0 ? errno : 0;
}

int disk_open(const char *path, int flags)
{
    return system_open_beneath(root_folder, path[1] ? path + 1 : ".", flags | O_NOFOLLOW);
}

struct descriptor_name {
    char text[24];
};

static struct descriptor_name name_of(int fd)
{
    struct descriptor_name name;
    snprintf(name.text, sizeof(name.text), "fd/%d", fd);
    return name;
}

int disk_reopen(int fd, int flags)
{
    return openat(own_process, name_of(fd).text, flags | O_CLOEXEC | O_NONBLOCK);
}

int disk_set_mode(int fd, mode_t mode)
{
    return fchmodat(own_process, name_of(fd).text, mode, 0) < 0 ? errno : 0;
}

static struct timespec time_of(struct statx_timestamp time)
{
    return (struct timespec){time.tv_sec, time.tv_nsec};
}

int disk_facts(int fd, struct facts *facts)
{
    struct statx found;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &found) < 0)
        return errno;
    facts->stat = (struct stat){
        .st_dev = makedev(found.stx_dev_major, found.stx_dev_minor),
        .st_ino = found.stx_ino,
        .st_mode = found.stx_mode,
        .st_nlink = found.stx_nlink,
        .st_uid = found.stx_uid,
        .st_gid = found.stx_gid,
        .st_rdev = makedev(found.stx_rdev_major, found.stx_rdev_minor),
        .st_size = (off_t)found.stx_size,
        .st_blksize = (blksize_t)found.stx_blksize,
        .st_blocks = (blkcnt_t)found.stx_blocks,
        .st_atim = time_of(found.stx_atime),
        .st_mtim = time_of(found.stx_mtime),
        .st_ctim = time_of(found.stx_ctime),
    };
    facts->identity = (struct identity){.device = facts->stat.st_dev, .inode = found.stx_ino};
    if (found.stx_mask & STATX_BTIME)
        facts->identity.birth = disk_nanoseconds(time_of(found.stx_btime));
    facts->mount = found.stx_mnt_id;
    return 0;
}

char *disk_path_of(int fd)
{
    char path[PATH_MAX];
    const ssize_t length = readlinkat(own_process, name_of(fd).text, path, sizeof(path));
    if (length <= 0 || length == sizeof(path) || *path != '/')
        return NULL;
    return text_slice(path, (size_t)length);
}

static int read_all(int fd, size_t limit, struct buffer *content)
{
    char block[64 * KIB];
    ssize_t count = 0;
    while (content->length <= limit && (count = read(fd, block, sizeof(block))) > 0)
        buffer_add(content, block, (size_t)count);
    if (count < 0)
        return errno;
    return content->length > limit ? EFBIG : 0;
}

char *disk_mount_source(uint64_t mount)
{
    enum {
        SOURCE_FIELD = 3
    };
    AUTO_BUFFER struct buffer table = {0};
    AUTO_CLOSE int fd = openat(own_process, "mountinfo", O_RDONLY | O_CLOEXEC);
    read_all(fd, 16 * MIB, &table);
    for (char *rest = table.data, *line; (line = strsep(&rest, "\n"));) {
        if (strtoull(line, NULL, 10) != mount)
            continue;
        for (int i = 0; i < SOURCE_FIELD; i++)
            strsep(&line, " ");
        if (line)
            return text_slice(line, strcspn(line, " "));
    }
    return text_copy("");
}

static int is_named(void *wanted, const char *folder, const char *name)
{
    (void)folder;
    return text_equal(name, wanted);
}

bool disk_is_alias(const char *path)
{
    enum {
        SHORT_NAME_LIMIT = 12
    };
    const char *name = path_name(path);
    const char *tilde = strrchr(name, '~');
    if (!tilde || !isalnum((unsigned char)tilde[1]) || strlen(name) > SHORT_NAME_LIMIT)
        return false;
    AUTO_FREE char *folder = path_parent(path);
    return !file_each(folder, is_named, (void *)name);
}

int disk_read(const char *path, size_t limit, struct buffer *content)
{
    struct stat facts;
    AUTO_CLOSE int fd = disk_open(path, O_RDONLY);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return errno == ENOENT ? 0 : errno;
    if (!S_ISREG(facts.st_mode))
        return EINVAL;
    return (size_t)facts.st_size > limit ? EFBIG : read_all(fd, limit, content);
}

int disk_walk(const char *path, bool whole, disk_visitor *visit, void *context)
{
    char *const roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return errno;
    int result = 0;
    for (const FTSENT *entry; !result && (entry = fts_read(walk));) {
        const int kind = entry->fts_info;
        if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            result = whole && entry->fts_errno != ENOENT ? entry->fts_errno : 0;
        else if (kind != FTS_DP)
            result = visit(context, entry->fts_path, entry->fts_statp);
    }
    fts_close(walk);
    return result;
}

void disk_suppose(const char *to, const char *from, mode_t type)
{
    supposed.to = to;
    supposed.from = from;
    supposed.type = type;
}

static bool is_supposed(const char *path)
{
    AUTO_FREE char *folded = fold_path(path);
    AUTO_FREE char *folded_to = fold_path(supposed.to);
    return text_equal(folded, folded_to);
}

/* Gives NULL for the file that is supposed to be new. */
static char *actual_path(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    if (!supposed.to)
        return text_copy(path);
    const char *inside = is_supposed(path) ? "" : path_below(supposed.to, path);
    if (inside && supposed.from)
        return path_join(supposed.from, inside);
    return inside && !*inside ? NULL : text_copy(path);
}

mode_t disk_type(const char *folder, const char *name)
{
    AUTO_FREE char *path = actual_path(folder, name);
    struct stat facts;
    if (!path)
        return supposed.type;
    return lstat(path, &facts) == 0 ? facts.st_mode & S_IFMT : 0;
}

int disk_read_supposed(const char *folder, const char *name, size_t limit, struct buffer *content)
{
    AUTO_FREE char *path = actual_path(folder, name);
    return path ? disk_read(path, limit, content) : 0;
}
