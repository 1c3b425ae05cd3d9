/*
 * The files of the image cache, which many processes share. All lie in one folder:
 *
 *   DIGEST.blob            a layer or an image's config, whose bytes had that SHA-256
 *   DIGEST.ORIGIN.proof    says that one repository of one registry has sent all those bytes
 *   DIGEST.ORIGIN.part     a download, on which its writer holds a lock
 *   DIGEST.ORIGIN.route    what will be that download's proof
 *
 * Nothing is synced, since a blob is hashed again before each use. Every call blocks.
 */
#pragma once

#include "common/digest.h"
#include "common/text_list.h"

/* In yard's cache. The number is the version of the format. */
#define BLOB_FOLDER "pulls1"

#define BLOB_DATA ".blob"
#define BLOB_PROOF ".proof"
#define BLOB_PART ".part"
#define BLOB_ROUTE ".route"

#define BLOB_SIZE_UNKNOWN UINT64_MAX
#define AUTO_BLOB_PROOF __attribute__((cleanup(blob_proof_free)))

enum {
    BLOB_DIGEST_LENGTH = 64,
    BLOB_NAME_SIZE = 144,
};

/* A blob, as one repository has it. */
struct blob_key {
    const char *origin; /* "HOST:PORT/REPOSITORY" */
    const char *digest; /* lower-case hex */
};

struct blob_name {
    char text[BLOB_NAME_SIZE];
};

struct blob_proof {
    char *origin;
    uint64_t size;          /* as the registry announced it, or BLOB_SIZE_UNKNOWN */
    struct text_list hosts; /* to which the registry redirected, each as "tcp HOST PORT" */
};

struct blob_name blob_name_of(const struct blob_key *key, const char *ending);

/* Gives false if the file is missing, damaged or of another version. */
bool blob_proof_read(int folder, const char *name, struct blob_proof *proof);
bool blob_proof_write(int folder, const char *name, const struct blob_proof *proof);
void blob_proof_free(struct blob_proof *proof);

/* Whoever adds or removes a blob holds this lock, until the descriptor closes. -1 on failure. */
int blob_folder_lock(int folder);
/* Whether a process still writes the download that is open as `part`. */
bool blob_part_is_live(int part);
/* Whether `name` still leads to the open file. */
bool blob_file_has_name(int folder, const char *name, int fd);
