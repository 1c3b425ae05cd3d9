/*
 * Reads and writes the blobs of the image cache. A blob is found only under an origin that has
 * itself sent all its bytes, so knowing a digest is of no use. Any thread; every call blocks.
 */
#pragma once

#include "store/blobs/blob_files.h"

struct blob_store {
    int folder;
    uint64_t limit; /* in bytes */
};

/* Gives a descriptor and fills `proof`, with the file's size; or gives -1. */
int blob_store_open(const struct blob_store *store, const struct blob_key *key,
                    struct blob_proof *proof);
/* Hashes the open blob. A sound one is noted as used, and a damaged one is removed. */
bool blob_store_check(const struct blob_store *store, const struct blob_key *key, int fd);

/* Gives a descriptor of the download that another has claimed, which grows; or -1. */
int blob_store_watch(const struct blob_store *store, const struct blob_key *key);
/* Where that download comes from. It is known once the download has a byte. */
bool blob_store_read_route(const struct blob_store *store, const struct blob_key *key,
                           struct blob_proof *route);

struct blob_download;

/* Borrows both. NULL if another has claimed it, or if the folder takes no file. */
struct blob_download *blob_download_claim(const struct blob_store *store,
                                          const struct blob_key *key);
/* These two give false if the blob cannot be kept. All that is left then is to read and to free. */
bool blob_download_begin(struct blob_download *download, uint64_t size,
                         const struct text_list *hosts);
bool blob_download_add(struct blob_download *download, const void *data, size_t length);
/* Borrowed, to read what has been added. */
int blob_download_fd(const struct blob_download *download);
/* Keeps the blob, if the bytes have its digest. */
bool blob_download_commit(struct blob_download *download);
/* Removes what was not kept, and gives up the claim. Accepts NULL. */
void blob_download_free(struct blob_download *download);
