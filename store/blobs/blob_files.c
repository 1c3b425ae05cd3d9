#include "store/blobs/blob_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/io.h"
#include "common/text.h"

enum {
    PROOF_VERSION = 1,
    PROOF_LIMIT = 8192,
};

struct blob_name blob_name_of(const struct blob_key *key, const char *ending)
{
    struct blob_name name;
    if (text_equal(ending, BLOB_DATA))
        snprintf(name.text, sizeof(name.text), "%.64s%s", key->digest, ending);
    else
        snprintf(name.text, sizeof(name.text), "%.64s.%s%s", key->digest,
                 digest_of_text(key->origin, BLOB_DIGEST_LENGTH).text, ending);
    return name;
}

bool blob_proof_read(int folder, const char *name, struct blob_proof *proof)
{
    char text[PROOF_LIMIT];
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text));
    json_auto_t *object = length > 0 ? json_loadb(text, (size_t)length, 0, NULL) : NULL;
    if (json_count(object, "version") != PROOF_VERSION || !*json_text(object, "origin"))
        return false;
    blob_proof_free(proof);
    proof->origin = text_copy(json_text(object, "origin"));
    proof->size = json_at(object, "size") ? json_count(object, "size") : BLOB_SIZE_UNKNOWN;
    text_list_add_json(&proof->hosts, json_at(object, "hosts"));
    return true;
}

bool blob_proof_write(int folder, const char *name, const struct blob_proof *proof)
{
    json_auto_t *object = json_object();
    json_object_set_new(object, "version", json_integer(PROOF_VERSION));
    json_object_set_new(object, "origin", json_string(proof->origin));
    json_object_set_new(object, "hosts", text_list_to_json(&proof->hosts));
    if (proof->size != BLOB_SIZE_UNKNOWN)
        json_object_set_new(object, "size", json_integer((json_int_t)proof->size));
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    AUTO_CLOSE int fd =
        openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return text && fd >= 0 && io_write(fd, text, strlen(text)) == 0;
}

void blob_proof_free(struct blob_proof *proof)
{
    free(proof->origin);
    text_list_free(&proof->hosts);
    *proof = (struct blob_proof){0};
}

int blob_folder_lock(int folder)
{
    /* A lock belongs to an open file, so each holder opens the folder again. */
    AUTO_CLOSE int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (fd >= 0 && flock(fd, LOCK_EX) < 0)
        if (errno != EINTR)
            return -1;
    return memory_take_fd(&fd);
}

bool blob_part_is_live(int part)
{
    if (flock(part, LOCK_SH | LOCK_NB) < 0)
        return true;
    flock(part, LOCK_UN);
    return false;
}

bool blob_file_has_name(int folder, const char *name, int fd)
{
    struct stat named, opened;
    return fstatat(folder, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && fstat(fd, &opened) == 0 &&
           named.st_ino == opened.st_ino;
}
