/* Files and folders. Every call blocks, and leaves errno set when it fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/os/task.h"

bool file_exists(const char *path);
int file_read(const char *path, size_t limit, struct buffer *into, struct error *error);
/* A small file's text without trailing white space, or "" if it cannot be read. Caller frees. */
char *file_text(const char *path);
/* The whole lines within the last `limit` bytes, or "". Caller frees. */
char *file_tail(const char *path, size_t limit);
/* Writes in place. For /proc and for what need not survive a crash. */
int file_write(const char *path, const char *text, mode_t mode, struct error *error);
/* Atomic and synced: a crash leaves the old content or the new. The file is private. */
int file_replace(const char *path, const void *data, size_t length, struct error *error);
/* Syncs `from`, renames it and syncs the folder. */
int file_commit(const char *from, const char *to, struct error *error);
/* Like file_replace, with the content of another file of at most 256 MiB. */
int file_copy(const char *from, const char *to, struct error *error);

int file_make_folders(const char *path, mode_t mode, struct error *error);
/* Follows no link and leaves other file systems alone. A missing path is no failure. */
int file_remove_tree(const char *path, struct error *error);
/* Calls `visit` with each name in a folder, in order, until it fails. A missing folder is empty. */
int file_each(const char *folder, int (*visit)(void *context, const char *folder, const char *name),
              void *context);

/* What the files directly in a folder take on the disk. */
uint64_t file_usage(const char *folder);
/* Takes an exclusive lock, held until the descriptor closes. Reports `waiting` if it must wait. */
int file_lock(const char *path, const struct task *task, const char *waiting, struct error *error);

/* Fails if the way to `path`, which is absolute, takes a link that lies inside `share`. */
int file_refuse_links(const char *path, const char *share, struct error *error);

/*
 * Opens a path below a folder that a guest can write, following no link on the way.
 * Never blocks on a FIFO. Gives -1 with errno set.
 */
int file_open_beneath(const char *folder, const char *relative, int flags);
