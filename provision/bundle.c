#include "provision/bundle.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/io.h"
#include "common/os/meter.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "store/qcow2.h"

#define MEMBER_LIMIT (32 * GIB)

enum {
    BLOCK = 65536
};

/* The record comes first, so that an image of the wrong kind is refused at once. */
static const char *const members[] = {BUNDLE_RECORD,  "kernel",     "initrd",
                                      "system.qcow2", "seed.qcow2", "ca-certificates.crt",
                                      "mirror"};

/* The file that libarchive writes or reads, through the two functions below. */
struct bundle_file {
    int fd;
    struct meter meter;
    struct digest digest; /* of what was written */
    char block[BLOCK];    /* what was last read */
};

static la_ssize_t write_block(struct archive *archive, void *context, const void *data,
                              size_t length)
{
    struct bundle_file *file = context;
    if (io_write(file->fd, data, length) < 0) {
        archive_set_error(archive, errno, "%s", strerror(errno));
        return -1;
    }
    digest_add(&file->digest, data, length);
    return (la_ssize_t)length;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **data)
{
    struct bundle_file *file = context;
    const ssize_t count = read(file->fd, file->block, sizeof(file->block));
    if (count < 0) {
        archive_set_error(archive, errno, "%s", strerror(errno));
        return -1;
    }
    meter_add(&file->meter, (uint64_t)count);
    *data = file->block;
    return count;
}

static uint64_t size_of_members(const char *folder)
{
    uint64_t total = 0;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        struct stat facts;
        AUTO_FREE char *path = path_join(folder, members[i]);
        total += stat(path, &facts) == 0 ? (uint64_t)facts.st_size : 0;
    }
    return total;
}

static int fail(struct archive *archive, struct error *error)
{
    const char *said = archive_error_string(archive);
    return error_fail(error, "%s", said ? said : "the archive ends too soon");
}

static int add_member(struct archive *archive, const char *folder, const char *name,
                      struct meter *meter, struct error *error)
{
    struct stat facts;
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot read %s", path);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, AE_IFREG | 0644);
    archive_entry_set_size(entry, facts.st_size);
    const int result = archive_write_header(archive, entry);
    archive_entry_free(entry);
    if (result != ARCHIVE_OK)
        return fail(archive, error);
    char block[BLOCK];
    ssize_t count;
    while ((count = read(fd, block, sizeof(block))) > 0) {
        if (archive_write_data(archive, block, (size_t)count) < 0)
            return fail(archive, error);
        meter_add(meter, (uint64_t)count);
        if (task_sleep(meter->task, 0, error) < 0)
            return -1;
    }
    return count < 0 ? error_errno(error, "cannot read %s", path) : 0;
}

static int write_all(struct archive *archive, struct bundle_file *file, const char *folder,
                     struct error *error)
{
    if (archive_write_set_format_pax_restricted(archive) != ARCHIVE_OK ||
        archive_write_add_filter_zstd(archive) != ARCHIVE_OK ||
        archive_write_set_bytes_in_last_block(archive, 1) != ARCHIVE_OK ||
        archive_write_open(archive, file, NULL, write_block, NULL) != ARCHIVE_OK)
        return fail(archive, error);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (add_member(archive, folder, members[i], &file->meter, error) < 0)
            return -1;
    return archive_write_close(archive) == ARCHIVE_OK ? 0 : fail(archive, error);
}

int bundle_pack(const char *folder, const char *path, struct digest_text *digest,
                const struct task *task, struct error *error)
{
    AUTO_FREE char *draft = text_format("%s.%s", path, digest_random(8).text);
    AUTO_CLOSE int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(error, "cannot write %s", path);
    struct bundle_file file = {.fd = fd,
                               .meter = {.task = task,
                                         .what = "Packing the guest image",
                                         .total = size_of_members(folder)}};
    digest_start(&file.digest);
    task_report(task, TASK_STEP, "%s", file.meter.what);
    struct archive *archive = archive_write_new();
    const int result = write_all(archive, &file, folder, error) < 0
                           ? error_wrap(error, "cannot write %s", path)
                           : file_commit(draft, path, error);
    archive_write_free(archive);
    unlink(draft);
    *digest = digest_finish(&file.digest, 64);
    return result;
}

static int check_record(const char *path, struct error *error)
{
    json_auto_t *record = NULL;
    if (json_read_stored(path, BUNDLE_VERSION, &record, error) < 0)
        return -1;
    if (!host_architecture())
        return error_fail(error, "no yard image runs on this host's architecture");
    if (!text_equal(json_text(record, "arch"), host_architecture()->name))
        return error_fail(error, "it is for %s, and this host is %s", json_text(record, "arch"),
                          host_architecture()->name);
    return 0;
}

/* A qcow2 header can name other files of the host's for QEMU to open. */
static int check_disk(const char *path, struct error *error)
{
    struct qcow2_header header;
    if (qcow2_read_header(path, &header, error) < 0)
        return -1;
    if (*header.backing_name)
        return error_fail(error, "its %s refers to another file", path_name(path));
    return 0;
}

static int take_member(struct archive *archive, struct archive_entry *entry, const char *folder,
                       struct error *error)
{
    const char *name = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        known |= text_equal(name, members[i]);
    if (!known || archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
        (uint64_t)archive_entry_size(entry) > MEMBER_LIMIT)
        return error_fail(error, "it holds \"%s\", which is not one of the files of a yard image",
                          name);
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(error, "cannot unpack %s", name);
    if (archive_read_data_into_fd(archive, fd) != ARCHIVE_OK)
        return fail(archive, error);
    if (text_equal(name, BUNDLE_RECORD))
        return check_record(path, error);
    return text_ends(name, ".qcow2") ? check_disk(path, error) : 0;
}

static int read_all(struct archive *archive, struct bundle_file *file, const char *folder,
                    struct error *error)
{
    archive_read_support_format_tar(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_gzip(archive);
    if (archive_read_open(archive, file, NULL, read_block, NULL) != ARCHIVE_OK)
        return fail(archive, error);
    struct archive_entry *entry;
    size_t count = 0;
    for (int found; (found = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF; count++) {
        if (found != ARCHIVE_OK)
            return fail(archive, error);
        if (take_member(archive, entry, folder, error) < 0)
            return -1;
        if (task_sleep(file->meter.task, 0, error) < 0)
            return -1;
    }
    return count == COUNT_OF(members) ? 0
                                      : error_fail(error, "it has only %zu of an image's %zu files",
                                                   count, COUNT_OF(members));
}

int bundle_unpack(const char *path, const char *folder, const struct task *task,
                  struct error *error)
{
    struct stat facts;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot read it");
    struct bundle_file file = {.fd = fd,
                               .meter = {.task = task,
                                         .what = "Unpacking the guest image",
                                         .total = (uint64_t)facts.st_size}};
    task_report(task, TASK_STEP, "%s", file.meter.what);
    struct archive *archive = archive_read_new();
    const int result = read_all(archive, &file, folder, error);
    archive_read_free(archive);
    return result;
}
