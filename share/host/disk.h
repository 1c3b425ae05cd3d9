/*
 * The host's files, by their absolute paths. In the jail the root folder holds only the shares,
 * each at the path that it has on the host. A call that gives a descriptor sets errno when it
 * fails; the others give 0 or an errno.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/buffer.h"

/* An inode's number is soon used again. With the time of birth, which may be 0, it is not. */
struct identity {
    uint64_t device, inode;
    int64_t birth;
};

struct facts {
    struct stat stat;
    struct identity identity;
    uint64_t mount;
};

int identity_compare(const struct identity *a, const struct identity *b);
int64_t disk_nanoseconds(struct timespec time);

/* Takes hold of /proc, and then makes `root` the root folder, unless it is NULL. */
int disk_start(const char *root);

/* Follows no link. With O_PATH, it opens a link itself. */
int disk_open(const char *path, int flags);
/* These two also take a descriptor that was opened with O_PATH. */
int disk_reopen(int fd, int flags);
int disk_set_mode(int fd, mode_t mode);
int disk_facts(int fd, struct facts *facts);
/* Where an open file is now, or NULL. It ends in " (deleted)" if that name is gone. */
char *disk_path_of(int fd);
/* The place that a mount shows, which follows a folder that is renamed. Caller frees. */
char *disk_mount_source(uint64_t mount);
/* Whether the name is a short one, as "SECRET~1", that some file systems give to another. */
bool disk_is_alias(const char *path);
/* Reads a plain file. One that is missing is empty. */
int disk_read(const char *path, size_t limit, struct buffer *content);

typedef int disk_visitor(void *context, const char *path, const struct stat *facts);
/* Visits a path and all below it. A visitor's errno ends that, and if `whole` any failure. */
int disk_walk(const char *path, bool whole, disk_visitor *visit, void *context);

/*
 * So that a change can be judged before it is made, the two calls after this one answer as if `to`
 * had come about: as a new file of that type, or by the move of `from`. NULL for `to` ends that.
 */
void disk_suppose(const char *to, const char *from, mode_t type);
/* S_IFREG or the like, or 0 if nothing is there. */
mode_t disk_type(const char *folder, const char *name);
int disk_read_supposed(const char *folder, const char *name, size_t limit, struct buffer *content);
