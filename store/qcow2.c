#include "store/qcow2.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "QFI\xfb"
#define BACKING_FORMAT "qcow2"
#define EXTENSION_BACKING_FORMAT 0xe2792acaU
#define EXTENSION_DATA_FILE 0x44415441U

/* Where the header's fields lie. All numbers are big-endian. */
enum {
    AT_VERSION = 4,
    AT_BACKING_OFFSET = 8,
    AT_BACKING_LENGTH = 16,
    AT_CLUSTER_BITS = 20,
    AT_SIZE = 24,
    AT_ENCRYPTION = 32,
    AT_FEATURES = 72,
    AT_HEADER_LENGTH = 100,
    SHORTEST_HEADER = 104,
};

enum {
    VERSION = 3,
    SMALLEST_CLUSTER_BITS = 9,
    LARGEST_CLUSTER_BITS = 21,
    /* qemu-img uses less than a thousand bytes for the header, its extensions and a short name. */
    READ_LIMIT = 4096,
    EXTENSION_PREFIX = 8,
};

enum {
    FEATURE_DIRTY = 1 << 0,
    FEATURE_CORRUPT = 1 << 1,
    FEATURE_DATA_FILE = 1 << 2,
    FEATURE_COMPRESSION = 1 << 3,
    FEATURE_SUBCLUSTERS = 1 << 4,
    HARMLESS_FEATURES = FEATURE_DIRTY | FEATURE_CORRUPT | FEATURE_COMPRESSION | FEATURE_SUBCLUSTERS,
};

/* The start of a file, no longer than its first cluster once the fixed fields have been checked. */
struct start {
    uint8_t bytes[READ_LIMIT];
    size_t length;
};

static uint64_t number_at(const struct start *start, size_t offset, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | start->bytes[offset + i];
    return number;
}

static int read_start(const char *path, struct start *start, struct error *error)
{
    /* Without O_NONBLOCK, a FIFO in the file's place would hold this thread for ever. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 && errno == ELOOP)
        return error_fail(error, "it is a symbolic link");
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "it cannot be opened");
    if (!S_ISREG(facts.st_mode))
        return error_fail(error, "it is not a regular file");
    const ssize_t count = pread(fd, start->bytes, sizeof(start->bytes), 0);
    if (count < 0)
        return error_errno(error, "it cannot be read");
    start->length = (size_t)count;
    return 0;
}

static int check_fixed_fields(struct start *start, struct error *error)
{
    if (start->length < SHORTEST_HEADER || memcmp(start->bytes, MAGIC, strlen(MAGIC)) != 0)
        return error_fail(error, "it is not a qcow2 file");
    if (number_at(start, AT_VERSION, 4) != VERSION)
        return error_fail(error, "it is not in version %d of the qcow2 format", VERSION);
    const uint64_t features = number_at(start, AT_FEATURES, 8);
    if (features & FEATURE_DATA_FILE)
        return error_fail(error, "its header says that another file holds its data");
    if (features & ~(uint64_t)HARMLESS_FEATURES)
        return error_fail(error, "its header asks for features that yard does not know");
    if (number_at(start, AT_ENCRYPTION, 4))
        return error_fail(error, "its header says that it is encrypted");
    const uint64_t size = number_at(start, AT_SIZE, 8);
    if (size == 0 || size > INT64_MAX)
        return error_fail(error, "its header gives an impossible size");
    const uint64_t cluster_bits = number_at(start, AT_CLUSTER_BITS, 4);
    if (cluster_bits < SMALLEST_CLUSTER_BITS || cluster_bits > LARGEST_CLUSTER_BITS)
        return error_fail(error, "its header gives an impossible cluster size");
    if (start->length > (size_t)1 << cluster_bits)
        start->length = (size_t)1 << cluster_bits;
    return 0;
}

/* Leaves `start` ending where the name begins, since QEMU looks for extensions only up to there. */
static int take_backing_name(struct start *start, char *name, struct error *error)
{
    const uint64_t offset = number_at(start, AT_BACKING_OFFSET, 8);
    const uint64_t length = number_at(start, AT_BACKING_LENGTH, 4);
    if (offset == 0)
        return 0;
    const bool fits = offset <= start->length && length <= start->length - offset;
    if (!fits || length == 0 || length > QCOW2_NAME_LIMIT)
        return error_fail(error, "the name of its backing file is damaged");
    memcpy(name, start->bytes + offset, length);
    if (strlen(name) != length)
        return error_fail(error, "the name of its backing file is damaged");
    start->length = offset;
    return 0;
}

/* Without a declared format, qemu-img would guess one from the backing file's content. */
static int check_extensions(const struct start *start, bool has_backing, struct error *error)
{
    bool format_declared = false;
    uint64_t offset = number_at(start, AT_HEADER_LENGTH, 4);
    for (;;) {
        if (offset < SHORTEST_HEADER || offset + EXTENSION_PREFIX > start->length)
            return error_fail(error, "its header's extensions are damaged");
        const uint64_t type = number_at(start, offset, 4);
        const uint64_t length = number_at(start, offset + 4, 4);
        offset += EXTENSION_PREFIX;
        if (type == 0)
            break;
        if (length > start->length - offset)
            return error_fail(error, "its header's extensions are damaged");
        if (type == EXTENSION_DATA_FILE)
            return error_fail(error, "its header says that another file holds its data");
        if (type == EXTENSION_BACKING_FORMAT) {
            format_declared = length == strlen(BACKING_FORMAT) &&
                              memcmp(start->bytes + offset, BACKING_FORMAT, length) == 0;
        }
        offset += (length + 7) / 8 * 8;
    }
    if (has_backing && !format_declared)
        return error_fail(error, "its header does not declare its backing file to be qcow2");
    return 0;
}

static int parse(const char *path, struct qcow2_header *header, struct error *error)
{
    struct start start = {0};
    if (read_start(path, &start, error) < 0)
        return -1;
    if (check_fixed_fields(&start, error) < 0)
        return -1;
    header->size = number_at(&start, AT_SIZE, 8);
    if (take_backing_name(&start, header->backing_name, error) < 0)
        return -1;
    return check_extensions(&start, *header->backing_name != '\0', error);
}

int qcow2_read_header(const char *path, struct qcow2_header *header, struct error *error)
{
    *header = (struct qcow2_header){0};
    if (parse(path, header, error) == 0)
        return 0;
    *header = (struct qcow2_header){0};
    return error_wrap(error, "cannot use %s as a disk", path);
}
