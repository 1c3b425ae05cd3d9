#include "review/files/content.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/system.h"
#include "common/text.h"

enum {
    HASH_CHARACTERS = 64,
    BLOCK_SIZE = 128 * 1024,
};

static void find_hash(struct content *content)
{
    struct digest digest;
    digest_start(&digest);
    digest_add(&digest, content->data, content->size);
    content->hash = digest_finish(&digest, HASH_CHARACTERS);
}

void content_set_data(struct content *content, const char *data, size_t size)
{
    free(content->data);
    content->data = memory_new(size + 1);
    if (size)
        memcpy(content->data, data, size);
    content->size = size;
    find_hash(content);
}

static int read_link(int fd, struct content *content)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(fd, "", target, sizeof(target));
    if (length < 0)
        return -1;
    content->kind = CONTENT_LINK;
    content_set_data(content, target, (size_t)length);
    return 0;
}

int content_open(int root, const char *path, struct content *content)
{
    *content = (struct content){0};
    AUTO_CLOSE int fd = system_open_beneath(root, path, O_RDONLY | O_NOCTTY);
    /* A link cannot be opened for reading, and nor can a socket. */
    if (fd < 0 && (errno == ELOOP || errno == ENXIO))
        fd = system_open_beneath(root, path, O_PATH | O_NOFOLLOW);
    if (fd < 0 || fstat(fd, &content->facts) < 0)
        return -1;
    const mode_t mode = content->facts.st_mode;
    content->mode = mode & ACCESSPERMS;
    if (S_ISREG(mode)) {
        content->kind = CONTENT_FILE;
        content->size = (size_t)content->facts.st_size;
    } else if (!S_ISLNK(mode)) {
        content->kind = S_ISDIR(mode) ? CONTENT_FOLDER : CONTENT_SPECIAL;
    } else if (read_link(fd, content) < 0) {
        return -1;
    }
    return memory_take_fd(&fd);
}

/* Gives less than `size` only at the end of the file. */
static ssize_t read_fully(int fd, char *into, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t count = read(fd, into + done, size - done);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (ssize_t)done;
}

int content_load(int fd, struct content *content)
{
    content->data = memory_new(content->size + 1);
    const ssize_t count = read_fully(fd, content->data, content->size);
    if (count < 0)
        return -1;
    content->size = (size_t)count;
    find_hash(content);
    return 0;
}

int content_stream(int fd, int output, struct content *content)
{
    AUTO_FREE char *block = memory_resize(NULL, BLOCK_SIZE, 1);
    struct digest digest;
    digest_start(&digest);
    size_t done = 0;
    while (done < content->size) {
        const size_t left = content->size - done;
        const ssize_t count = read_fully(fd, block, left < BLOCK_SIZE ? left : BLOCK_SIZE);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        digest_add(&digest, block, (size_t)count);
        if (output >= 0 && io_write(output, block, (size_t)count) < 0)
            return -1;
        done += (size_t)count;
    }
    content->size = done;
    content->hash = digest_finish(&digest, HASH_CHARACTERS);
    return 0;
}

int content_load_if_short(int fd, struct content *content)
{
    if (content->size <= CONTENT_TEXT_LIMIT)
        return content_load(fd, content);
    return content_stream(fd, -1, content);
}

int content_read_file(int root, const char *path, size_t limit, struct content *content)
{
    AUTO_CLOSE int fd = content_open(root, path, content);
    if (fd < 0)
        return -1;
    if (content->kind == CONTENT_FILE && content->size <= limit)
        return content_load(fd, content);
    errno = content->kind == CONTENT_FILE ? EFBIG : EINVAL;
    return -1;
}

bool content_is_present(const struct content *content)
{
    return content->kind == CONTENT_FILE || content->kind == CONTENT_LINK;
}

bool content_is_text(const struct content *content)
{
    return content->data && content->size <= CONTENT_TEXT_LIMIT &&
           !memchr(content->data, '\0', content->size);
}

bool content_is_executable(const struct content *content)
{
    return content->kind == CONTENT_FILE && (content->mode & S_IXUSR);
}

bool content_same_bytes(const struct content *a, const struct content *b)
{
    return a->kind == b->kind && *a->hash.text && text_equal(a->hash.text, b->hash.text);
}

bool content_equal(const struct content *a, const struct content *b)
{
    if (!content_is_present(a) && !content_is_present(b))
        return true;
    return content_same_bytes(a, b) && content_is_executable(a) == content_is_executable(b);
}

int64_t content_change_time(const struct stat *facts)
{
    return (int64_t)facts->st_ctim.tv_sec * 1000000000 + facts->st_ctim.tv_nsec;
}

void content_free(struct content *content)
{
    free(content->data);
    content->data = NULL;
}
