#include "tests/share/tools/file_moves.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONTENT_LIMIT = 1 << 22
};

static unsigned char content[CONTENT_LIMIT];

const char *move_name(enum move_kind kind)
{
    static const char *const names[] = {
        "write whole", "write at", "append",   "create new", "truncate", "punch",
        "map",         "copy",     "chmod",    "set time",   "mkdir",    "rmdir",
        "unlink",      "rename",   "exchange", "link",       "symlink",  "read",
        "stat",        "list",     "hold",     "held write", "held read"};
    return kind < MOVE_KIND_COUNT ? names[kind] : "await";
}

static const void *make_content(const struct move *move)
{
    for (uint32_t i = 0; i < move->length; i++)
        content[i] = (unsigned char)(move->seed + i * 31 + (i >> 8));
    return content;
}

static long close_after(int fd, long result)
{
    const int failure = errno;
    if (fd >= 0)
        close(fd);
    errno = failure;
    return result;
}

static long write_to(int folder, const struct move *move, int flags, off_t offset)
{
    const int fd = openat(folder, move->path, O_WRONLY | flags, 0644);
    return close_after(fd, fd < 0 ? -1 : pwrite(fd, make_content(move), move->length, offset));
}

/* As many programs do, it reads just as much as the size says, and then makes sure of the end. */
static long describe_content(int fd, char *result)
{
    struct stat facts;
    char beyond;
    if (fstat(fd, &facts) < 0)
        return -1;
    const ssize_t length = S_ISDIR(facts.st_mode) ? 0 : pread(fd, content, facts.st_size, 0);
    uint64_t hash = 0;
    for (ssize_t i = 0; i < length; i++)
        hash = hash * 1099511628211 + content[i] + 1;
    snprintf(result, MOVE_RESULT_SIZE, "hash %jx, more %zd", (uintmax_t)hash,
             pread(fd, &beyond, 1, length));
    return length;
}

static long describe_facts(int folder, const char *path, char *result)
{
    struct stat facts;
    char target[MOVE_PATH_SIZE] = "";
    if (fstatat(folder, path, &facts, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (S_ISLNK(facts.st_mode) && readlinkat(folder, path, target, sizeof(target) - 1) < 0)
        return -1;
    const bool is_file = S_ISREG(facts.st_mode);
    /* Only a time that a move has set is the same in both folders. */
    const bool has_set_time = is_file && facts.st_mtime < 1000000000;
    snprintf(result, MOVE_RESULT_SIZE, "mode %o, size %jd, names %ju, time %jd %s", facts.st_mode,
             is_file ? (intmax_t)facts.st_size : 0, is_file ? (uintmax_t)facts.st_nlink : 0,
             has_set_time ? (intmax_t)facts.st_mtime : 0, target);
    return 0;
}

static long describe_folder(int folder, const char *path, char *result)
{
    struct dirent **entries;
    const int count = scandirat(folder, path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const size_t used = strlen(result);
        snprintf(result + used, MOVE_RESULT_SIZE - used, "%s:%d ", entries[i]->d_name,
                 entries[i]->d_type);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return count;
}

static long write_mapped(int fd, const struct move *move)
{
    if (ftruncate(fd, move->length + 1) < 0)
        return -1;
    void *map = mmap(NULL, move->length + 1, PROT_WRITE, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED)
        return -1;
    memcpy(map, make_content(move), move->length);
    msync(map, move->length + 1, MS_SYNC);
    return munmap(map, move->length + 1);
}

static long copy_from(int folder, const struct move *move, int to)
{
    const int from = openat(folder, move->other, O_RDONLY);
    off_t offset = 0, to_offset = CONTENT_LIMIT / 8;
    return close_after(
        from, from < 0 ? -1 : copy_file_range(from, &offset, to, &to_offset, move->length, 0));
}

static long change_open_file(int folder, const struct move *move)
{
    const int fd = openat(folder, move->path, O_RDWR);
    if (fd < 0)
        return -1;
    if (move->kind == MOVE_TRUNCATE)
        return close_after(fd, ftruncate(fd, move->length));
    if (move->kind == MOVE_PUNCH)
        return close_after(fd, fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                         move->offset, move->length + 1));
    return close_after(fd, move->kind == MOVE_MAP ? write_mapped(fd, move)
                                                  : copy_from(folder, move, fd));
}

static long await(const struct player *player, const char *name)
{
    char block[4096] __attribute__((aligned(8)));
    for (ssize_t count; (count = read(player->events, block, sizeof(block))) > 0;) {
        for (const char *at = block; at < block + count;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            if (event->len && strcmp(event->name, name) == 0)
                return 0;
            at += sizeof(*event) + event->len;
        }
    }
    return -1;
}

static long play(struct player *player, const struct move *move, char *result)
{
    const int folder = player->folder;
    int *held = &player->held[move->seed % MOVE_SLOT_COUNT];
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = move->seed % 100000 + 1}};
    switch (move->kind) {
    case MOVE_WRITE_WHOLE:
        return write_to(folder, move, O_CREAT | O_TRUNC, 0);
    case MOVE_WRITE_AT:
        return write_to(folder, move, 0, move->offset);
    case MOVE_APPEND:
        return write_to(folder, move, O_CREAT | O_APPEND, 0);
    case MOVE_CREATE_NEW:
        return write_to(folder, move, O_CREAT | O_EXCL, 0);
    case MOVE_CHMOD:
        return fchmodat(folder, move->path, 0700 | (move->seed & 077), 0);
    case MOVE_SET_TIME:
        return utimensat(folder, move->path, times, AT_SYMLINK_NOFOLLOW);
    case MOVE_MKDIR:
        return mkdirat(folder, move->path, 0755);
    case MOVE_RMDIR:
        return unlinkat(folder, move->path, AT_REMOVEDIR);
    case MOVE_UNLINK:
        return unlinkat(folder, move->path, 0);
    case MOVE_RENAME:
        return renameat(folder, move->path, folder, move->other);
    case MOVE_EXCHANGE:
        return renameat2(folder, move->path, folder, move->other, RENAME_EXCHANGE);
    case MOVE_LINK:
        return linkat(folder, move->path, folder, move->other, 0);
    case MOVE_SYMLINK:
        return symlinkat(move->other, folder, move->path);
    case MOVE_READ: {
        const int fd = openat(folder, move->path, O_RDONLY);
        return close_after(fd, fd < 0 ? -1 : describe_content(fd, result));
    }
    case MOVE_STAT:
        return describe_facts(folder, move->path, result);
    case MOVE_LIST:
        return describe_folder(folder, move->path, result);
    case MOVE_HOLD:
        close_after(*held, 0);
        *held = openat(folder, move->path, O_RDWR);
        return *held < 0 ? -1 : 0;
    case MOVE_HELD_WRITE:
        return pwrite(*held, make_content(move), move->length, move->offset);
    case MOVE_HELD_READ:
        return describe_content(*held, result);
    case MOVE_AWAIT:
        return await(player, move->path);
    default:
        return change_open_file(folder, move);
    }
}

void move_play(struct player *player, const struct move *move, char result[MOVE_RESULT_SIZE])
{
    char details[MOVE_RESULT_SIZE] = "";
    const long outcome = play(player, move, details);
    if (outcome < 0)
        snprintf(result, MOVE_RESULT_SIZE, "%s", strerrorname_np(errno));
    else
        snprintf(result, MOVE_RESULT_SIZE, "%ld %.900s", outcome, details);
}
