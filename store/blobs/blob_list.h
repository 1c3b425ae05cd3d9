/* What the image cache holds, and the removal of it. Every call blocks. */
#pragma once

#include "store/blobs/blob_files.h"

#define AUTO_BLOB_LIST __attribute__((cleanup(blob_list_free)))

struct blob_entry {
    struct digest_text digest;
    uint64_t bytes;          /* with its proofs */
    uint64_t size;           /* of the blob alone */
    int64_t used;            /* milliseconds since 1970 */
    struct text_list proofs; /* the files' names */
};

struct blob_list {
    struct blob_entry *items; /* the longest unused first */
    size_t count;
    uint64_t bytes; /* of them all, and of the downloads */
    size_t files;
};

/* The caller holds the folder's lock. It also removes what killed processes have left. */
void blob_list_read(int folder, struct blob_list *list);
void blob_list_free(struct blob_list *list);
/* Likewise under the lock. Whoever has the blob open can still read it. */
void blob_list_remove(int folder, const struct blob_entry *entry);
/* Takes the lock, and removes the longest unused. Gives false if the downloads alone are more. */
bool blob_list_trim(int folder, uint64_t limit);
