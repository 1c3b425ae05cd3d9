/*
 * The files in TRUST_FOLDER, below the calling process's root. Each `authority` is what pem_marked
 * gives, or "" once it is withdrawn. All block.
 */
#pragma once

#include "common/buffer.h"
#include "common/text_list.h"

/* Gives false for all but a regular file of a sane size, and never waits for a FIFO. */
bool trust_files_read(const char *path, struct buffer *into);
/* Atomic, and readable by all. */
int trust_files_put(const char *path, const struct buffer *content, struct error *error);
/* Keeps the file itself, which may be mounted somewhere, and writes only what differs. */
int trust_files_edit(int fd, const struct buffer *old, const struct buffer *content);

/* The system's own bundle, or NULL if it has none. Caller frees. */
char *trust_files_system_roots(void);
/* The authority, and then what is public in `others`. */
int trust_files_put_bundle(const char *path, const char *authority, const char *others,
                           struct error *error);
/* Makes the files below TRUST_MERGED that the environment names, and renews those that exist. */
int trust_files_merge(const char *authority, const struct text_list *environment,
                      struct error *error);
