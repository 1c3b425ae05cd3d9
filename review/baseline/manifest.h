/*
 * The list of what a tree began with, in the file `manifest` of a baseline's folder. Its first line
 * gives the format's version. Each record is "KIND MODE SIZE HASH OFFSET INODE CHANGED PATH" and a
 * NUL.
 */
#pragma once

#include "review/files/content.h"

#define AUTO_MANIFEST __attribute__((cleanup(manifest_free)))

/* The values are stored. */
enum manifest_kind {
    MANIFEST_FILE = 'f',
    MANIFEST_LINK = 'l',
    MANIFEST_UNKNOWN = 'u', /* the user changed it before it could be recorded */
    MANIFEST_GIT = 'g',     /* a private git folder, which is never compared */
    MANIFEST_GONE = '-',    /* is not stored */
};

struct manifest_entry {
    char *path;
    enum manifest_kind kind;
    mode_t mode;
    size_t size;
    struct digest_text hash;
    int64_t offset; /* of its bytes in the pack, or -1 */
    /* Of the file in the tree, while that is known to be unchanged. Otherwise 0. */
    uint64_t inode;
    int64_t changed;
};

/* A zeroed struct is empty. */
struct manifest {
    struct manifest_entry *entries;
    size_t count, capacity;
};

/* The result lasts until the next entry is added. */
struct manifest_entry *manifest_add(struct manifest *manifest, const char *path,
                                    enum manifest_kind kind);
/* Makes the entry stand for the content, whose bytes are in no pack yet. */
void manifest_describe(struct manifest_entry *entry, const struct content *content);
/* The reverse, without the bytes. What is unknown equals nothing. */
struct content manifest_content(const struct manifest_entry *entry);

/* These two need the order that manifest_read gives. */
struct manifest_entry *manifest_find(const struct manifest *manifest, const char *path);
/* How many entries lie below the folder, and where the first is. */
size_t manifest_below(const struct manifest *manifest, const char *folder, size_t *first);

/* Sorts the entries. */
void manifest_render(struct manifest *manifest, struct buffer *into);
/* Both block. */
int manifest_read(const char *baseline, struct manifest *manifest, struct error *error);
int manifest_write(const char *baseline, struct manifest *manifest, struct error *error);
void manifest_free(struct manifest *manifest);
