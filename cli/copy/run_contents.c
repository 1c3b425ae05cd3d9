#include "cli/copy/run_contents.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/signing/run_files.h"
#include "common/signing/run_record.h"
#include "common/text.h"
#include "common/units.h"

#define RECORD_LIMIT (16 * MIB)
#define TAR_LIMIT (2 * GIB)

struct reading {
    struct run_files files;
    struct buffer record;
    bool has_record;
    char *top; /* the one folder of a tar file */
};

static void free_reading(struct reading *reading)
{
    run_files_free(&reading->files);
    buffer_free(&reading->record);
    free(reading->top);
}

struct source {
    int fd;
    uint64_t total;
    char block[65536];
};

/* Padding is in no member, so a pipe of zeros would otherwise be read for ever. */
static la_ssize_t read_source(struct archive *tar, void *context, const void **block)
{
    struct source *source = context;
    const ssize_t count = read(source->fd, source->block, sizeof(source->block));
    if (count < 0) {
        archive_set_error(tar, errno, "%s", strerror(errno));
        return -1;
    }
    source->total += (uint64_t)count;
    *block = source->block;
    return source->total > TAR_LIMIT ? -1 : count;
}

static int fail_too_large(struct error *error)
{
    return error_fail(error, "it is larger than %s, which no exported run is",
                      units_size(TAR_LIMIT).text);
}

static int fail_damaged(struct archive *tar, struct error *error)
{
    const char *reason = archive_error_string(tar);
    return error_fail(error, "it is cut short or damaged (%s)", reason ? reason : "a bad header");
}

/* `copy` may be NULL. */
static int read_data(struct archive *tar, struct digest *digest, struct buffer *copy,
                     struct error *error)
{
    char block[65536];
    la_ssize_t count;
    while ((count = archive_read_data(tar, block, sizeof(block))) > 0) {
        digest_add(digest, block, (size_t)count);
        if (copy)
            buffer_add(copy, block, (size_t)count);
    }
    return count < 0 ? fail_damaged(tar, error) : 0;
}

static enum run_file_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_hardlink(entry))
        return RUN_FILE_SPECIAL;
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return RUN_FILE_PLAIN;
    case AE_IFDIR:
        return RUN_FILE_FOLDER;
    case AE_IFLNK:
        return archive_entry_symlink(entry) ? RUN_FILE_LINK : RUN_FILE_SPECIAL;
    default:
        return RUN_FILE_SPECIAL;
    }
}

/* Its name below the top folder, which itself has "". Caller frees. */
static char *name_below_top(struct reading *reading, struct archive_entry *entry,
                            struct error *error)
{
    const char *path = archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "";
    const size_t length = strcspn(path, "/");
    AUTO_FREE char *top = text_slice(path, length);
    const char *name = path[length] ? path + length + 1 : "";
    const bool is_folder = kind_of(entry) == RUN_FILE_FOLDER;
    if (!reading->top)
        reading->top = text_copy(top);
    if (!text_equal(top, reading->top) || (!*name && !is_folder)) {
        error_fail(error, "it holds \"%.200s\", which is outside the run's folder", path);
        return NULL;
    }
    return text_slice(name, strlen(name) - (is_folder && text_ends(name, "/")));
}

static int read_member(struct reading *reading, struct archive *tar, struct archive_entry *entry,
                       struct error *error)
{
    const uint64_t size = (uint64_t)archive_entry_size(entry);
    if (run_files_count(&reading->files, size, error) < 0)
        return -1;
    AUTO_FREE char *name = name_below_top(reading, entry, error);
    if (!name)
        return -1;
    if (!*name)
        return 0;
    const enum run_file_kind kind = kind_of(entry);
    struct digest content;
    digest_start(&content);
    /* A second record counts as a result, which the signature then does not cover. */
    if (text_equal(name, RUN_RECORD_FILE) && kind == RUN_FILE_PLAIN && !reading->has_record) {
        if (size > RECORD_LIMIT)
            return error_fail(error, "its record is larger than %s", units_size(RECORD_LIMIT).text);
        reading->has_record = true;
        return read_data(tar, &content, &reading->record, error);
    }
    if (kind == RUN_FILE_LINK)
        digest_add(&content, archive_entry_symlink(entry), strlen(archive_entry_symlink(entry)));
    if (kind == RUN_FILE_PLAIN && read_data(tar, &content, NULL, error) < 0)
        return -1;
    run_files_add(&reading->files, name, kind, &content);
    return 0;
}

static int read_members(struct reading *reading, struct archive *tar, struct source *source,
                        struct error *error)
{
    archive_read_support_format_tar(tar);
    /* Otherwise a second archive could follow the first unseen. */
    archive_read_set_options(tar, "read_concatenated_archives");
    if (archive_read_open(tar, source, NULL, read_source, NULL) != ARCHIVE_OK) {
        error_fail(error, "it is not a tar file");
        return error_hint(error,
                          "give it what `yard runs export` wrote, unchanged and not compressed");
    }
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(tar, &entry)) == ARCHIVE_OK || status == ARCHIVE_WARN)
        if (read_member(reading, tar, entry, error) < 0)
            return -1;
    if (status != ARCHIVE_EOF)
        return fail_damaged(tar, error);
    return reading->has_record ? 0 : error_fail(error, "it has no " RUN_RECORD_FILE);
}

static int read_tar(struct reading *reading, int fd, off_t size, struct error *error)
{
    if ((uint64_t)size > TAR_LIMIT)
        return fail_too_large(error);
    struct source source = {.fd = fd};
    struct archive *tar = archive_read_new();
    const int result = read_members(reading, tar, &source, error);
    archive_read_free(tar);
    return source.total > TAR_LIMIT ? fail_too_large(error) : result;
}

static int read_folder(struct reading *reading, const char *folder, struct error *error)
{
    AUTO_FREE char *record = path_join(folder, RUN_RECORD_FILE);
    if (file_read(record, RECORD_LIMIT, &reading->record, error) < 0)
        return -1;
    return run_files_add_folder(&reading->files, folder, error);
}

static int parse_record(struct reading *reading, json_t **record, struct error *error)
{
    struct buffer *text = &reading->record;
    buffer_drop(text, text_bom_length(buffer_text(text)));
    json_error_t problem;
    *record = json_loadb(buffer_text(text), text->length, JSON_REJECT_DUPLICATES, &problem);
    if (!*record)
        return error_fail(error, "its record is not JSON: %s", problem.text);
    const uintmax_t version = json_count(*record, "version");
    if (version > RUN_RECORD_VERSION)
        return error_fail(error, "its record was written by a newer yard (format %ju)", version);
    const char *id = json_text(*record, "id");
    if (version == 0 || !*id)
        return error_fail(error, "its " RUN_RECORD_FILE " is not the record of a run");
    if (reading->top && !text_equal(reading->top, id))
        return error_fail(error, "its folder is not named after the run in its record");
    return 0;
}

int run_contents_read(const char *path, struct run_contents *contents, struct error *error)
{
    __attribute__((cleanup(free_reading))) struct reading reading = {0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot read %s", path);
    const int result = S_ISDIR(facts.st_mode) ? read_folder(&reading, path, error)
                                              : read_tar(&reading, fd, facts.st_size, error);
    if (result < 0 || parse_record(&reading, &contents->record, error) < 0)
        return error_wrap(error, "cannot check %s", path);
    contents->digests = run_files_digests(&reading.files);
    return 0;
}

void run_contents_free(struct run_contents *contents)
{
    json_decref(contents->record);
    json_decref(contents->digests);
}
