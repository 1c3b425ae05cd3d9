/*
 * Reads what lies at a path below a folder that a guest may be writing. No link is followed, no
 * FIFO is waited for, and no more is read than the file held when it was opened.
 * Every call blocks, and leaves errno set when it gives -1.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/buffer.h"
#include "common/digest.h"

#define AUTO_CONTENT __attribute__((cleanup(content_free)))

enum content_kind {
    CONTENT_NONE,
    CONTENT_FILE,
    CONTENT_LINK,
    CONTENT_FOLDER,
    CONTENT_SPECIAL,
};

enum {
    CONTENT_TEXT_LIMIT = 8 * 1024 * 1024 /* a longer file is neither shown nor merged */
};

/* A zeroed struct is nothing. */
struct content {
    enum content_kind kind;
    mode_t mode; /* only the nine permission bits */
    size_t size;
    char *data; /* a link's target, or a loaded file's bytes; a NUL follows them */
    struct digest_text hash;
    struct stat facts;
};

/* Fills in all but a file's bytes and hash, and gives a descriptor for the three calls below. */
int content_open(int root, const char *path, struct content *content);
/* Both are for a file, and find its hash. The second writes it to `output`, unless that is -1. */
int content_load(int fd, struct content *content);
int content_stream(int fd, int output, struct content *content);
/* The first of those up to CONTENT_TEXT_LIMIT; of a longer file it only finds the hash. */
int content_load_if_short(int fd, struct content *content);
/* Opens and loads what must be a regular file of at most `limit` bytes. */
int content_read_file(int root, const char *path, size_t limit, struct content *content);

/* Takes a copy of the bytes. */
void content_set_data(struct content *content, const char *data, size_t size);
/* Whether it is a file or a link, which are all that can be copied or applied. */
bool content_is_present(const struct content *content);
bool content_is_text(const struct content *content);
/* As in git, the only part of a mode that counts is whether the owner may run the file. */
bool content_is_executable(const struct content *content);
bool content_same_bytes(const struct content *a, const struct content *b);
bool content_equal(const struct content *a, const struct content *b);
/* When its inode last changed, in nanoseconds since 1970. */
int64_t content_change_time(const struct stat *facts);
void content_free(struct content *content);
