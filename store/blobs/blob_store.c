#include "store/blobs/blob_store.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/text.h"
#include "common/units.h"
#include "store/blobs/blob_list.h"

enum {
    BLOCK_SIZE = 256 * 1024,
    /* Room is made as bytes arrive, since a registry can announce any size. */
    TRIM_STEP = 16 * 1024 * 1024,
    CLAIM_TRIES = 3,
    SPARED_SHARE_OF_DISK = 20,
};

struct blob_download {
    const struct blob_store *store;
    const struct blob_key *key;
    int fd;
    struct digest digest;
    uint64_t size, trimmed_at;
};

int blob_store_open(const struct blob_store *store, const struct blob_key *key,
                    struct blob_proof *proof)
{
    if (!blob_proof_read(store->folder, blob_name_of(key, BLOB_PROOF).text, proof))
        return -1;
    AUTO_CLOSE int fd =
        openat(store->folder, blob_name_of(key, BLOB_DATA).text, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0 || !text_equal(proof->origin, key->origin))
        return -1;
    proof->size = (uint64_t)facts.st_size;
    return memory_take_fd(&fd);
}

static bool has_digest(int fd, const char *expected)
{
    AUTO_FREE char *block = memory_new(BLOCK_SIZE);
    struct digest digest;
    digest_start(&digest);
    ssize_t count;
    for (off_t offset = 0; (count = pread(fd, block, BLOCK_SIZE, offset)) > 0; offset += count)
        digest_add(&digest, block, (size_t)count);
    return count == 0 && text_equal(digest_finish(&digest, BLOB_DIGEST_LENGTH).text, expected);
}

bool blob_store_check(const struct blob_store *store, const struct blob_key *key, int fd)
{
    if (has_digest(fd, key->digest)) {
        futimens(fd, NULL);
        return true;
    }
    const struct blob_name name = blob_name_of(key, BLOB_DATA);
    AUTO_CLOSE int lock = blob_folder_lock(store->folder);
    if (lock >= 0 && blob_file_has_name(store->folder, name.text, fd))
        unlinkat(store->folder, name.text, 0);
    return false;
}

int blob_store_watch(const struct blob_store *store, const struct blob_key *key)
{
    return openat(store->folder, blob_name_of(key, BLOB_PART).text,
                  O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
}

bool blob_store_read_route(const struct blob_store *store, const struct blob_key *key,
                           struct blob_proof *route)
{
    return blob_proof_read(store->folder, blob_name_of(key, BLOB_ROUTE).text, route);
}

/* Gives an empty file with that name, locked; or -1. */
static int lock_part(int folder, const char *name)
{
    for (int tries = 0; tries < CLAIM_TRIES; tries++) {
        AUTO_CLOSE int fd = openat(folder, name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        struct stat facts;
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &facts) < 0)
            return -1;
        if (!blob_file_has_name(folder, name, fd))
            continue;
        if (facts.st_size == 0)
            return memory_take_fd(&fd);
        /* Its writer was killed. Others may still read it, so it is not emptied. */
        unlinkat(folder, name, 0);
    }
    return -1;
}

struct blob_download *blob_download_claim(const struct blob_store *store,
                                          const struct blob_key *key)
{
    const int fd = lock_part(store->folder, blob_name_of(key, BLOB_PART).text);
    if (fd < 0)
        return NULL;
    struct blob_download *download = memory_new(sizeof(*download));
    *download = (struct blob_download){.store = store, .key = key, .fd = fd};
    digest_start(&download->digest);
    return download;
}

/* The VMs' disks usually lie on the same file system, and a VM is paused when that is full. */
static bool disk_has_room(int folder)
{
    struct statvfs disk;
    if (fstatvfs(folder, &disk) < 0)
        return false;
    const uint64_t whole = (uint64_t)disk.f_blocks * disk.f_frsize;
    return (uint64_t)disk.f_bavail * disk.f_frsize >= MIN(GIB, whole / SPARED_SHARE_OF_DISK);
}

bool blob_download_begin(struct blob_download *download, uint64_t size,
                         const struct text_list *hosts)
{
    const struct blob_store *store = download->store;
    if (size != BLOB_SIZE_UNKNOWN && size >= store->limit)
        return false;
    if (!disk_has_room(store->folder))
        return false;
    AUTO_BLOB_PROOF struct blob_proof route = {text_copy(download->key->origin), size, {0}};
    text_list_add_all(&route.hosts, hosts);
    return blob_proof_write(store->folder, blob_name_of(download->key, BLOB_ROUTE).text, &route);
}

bool blob_download_add(struct blob_download *download, const void *data, size_t length)
{
    const struct blob_store *store = download->store;
    if (download->size + length >= store->limit)
        return false;
    if (download->size - download->trimmed_at >= TRIM_STEP) {
        download->trimmed_at = download->size;
        if (!blob_list_trim(store->folder, store->limit) || !disk_has_room(store->folder))
            return false;
    }
    if (io_write(download->fd, data, length) < 0)
        return false;
    digest_add(&download->digest, data, length);
    download->size += length;
    return true;
}

int blob_download_fd(const struct blob_download *download)
{
    return download->fd;
}

static bool rename_file(const struct blob_download *download, const char *from, const char *to)
{
    const int folder = download->store->folder;
    return renameat(folder, blob_name_of(download->key, from).text, folder,
                    blob_name_of(download->key, to).text) == 0;
}

static bool publish(const struct blob_download *download)
{
    AUTO_CLOSE int lock = blob_folder_lock(download->store->folder);
    /* The part's name is the claim, so it goes last. */
    return lock >= 0 && rename_file(download, BLOB_ROUTE, BLOB_PROOF) &&
           rename_file(download, BLOB_PART, BLOB_DATA);
}

bool blob_download_commit(struct blob_download *download)
{
    const struct digest_text found = digest_finish(&download->digest, BLOB_DIGEST_LENGTH);
    if (!text_equal(found.text, download->key->digest) || !publish(download))
        return false;
    blob_list_trim(download->store->folder, download->store->limit);
    return true;
}

void blob_download_free(struct blob_download *download)
{
    if (!download)
        return;
    const int folder = download->store->folder;
    const struct blob_name part = blob_name_of(download->key, BLOB_PART);
    if (blob_file_has_name(folder, part.text, download->fd)) {
        unlinkat(folder, blob_name_of(download->key, BLOB_ROUTE).text, 0);
        unlinkat(folder, part.text, 0);
    }
    /* A copy of the descriptor may stay open for reading. */
    flock(download->fd, LOCK_UN);
    close(download->fd);
    free(download);
}
