#include "common/digest.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <nettle/version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/system.h"

void digest_start(struct digest *digest)
{
    sha256_init(&digest->state);
}

void digest_add(struct digest *digest, const void *data, size_t length)
{
    sha256_update(&digest->state, length, data);
}

void digest_add_text(struct digest *digest, const char *text)
{
    digest_add(digest, text, strlen(text) + 1);
}

int digest_add_file(struct digest *digest, const char *path, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char block[65536];
    ssize_t count = -1;
    while (fd >= 0 && (count = read(fd, block, sizeof(block))) > 0)
        digest_add(digest, block, (size_t)count);
    return count < 0 ? error_errno(error, "cannot read %s", path) : 0;
}

int digest_add_stamp(struct digest *digest, const char *path, struct error *error)
{
    struct stat facts;
    if (stat(path, &facts) < 0)
        return error_errno(error, "cannot read %s", path);
    digest_add(digest, &facts.st_size, sizeof(facts.st_size));
    const struct timespec modified = system_modified(&facts);
    digest_add(digest, &modified, sizeof(modified));
    return 0;
}

static struct digest_text spell(const uint8_t bytes[SHA256_DIGEST_SIZE], size_t characters)
{
    struct digest_text result;
    base16_encode_update(result.text, SHA256_DIGEST_SIZE, bytes);
    result.text[characters] = '\0';
    return result;
}

struct digest_text digest_finish(struct digest *digest, size_t characters)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR >= 4
    sha256_digest(&digest->state, bytes);
#else
    sha256_digest(&digest->state, sizeof(bytes), bytes);
#endif
    return spell(bytes, characters);
}

struct digest_text digest_of_text(const char *text, size_t characters)
{
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, text);
    return digest_finish(&digest, characters);
}

struct digest_text digest_random(size_t characters)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    if (getentropy(bytes, sizeof(bytes)) < 0)
        abort();
    return spell(bytes, characters);
}
