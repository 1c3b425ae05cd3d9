#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "cli/copy/tree.h"
#include "common/text.h"

static bool copy_content(struct archive *disk, struct archive *tar, struct meter *meter)
{
    char block[65536];
    la_ssize_t count;
    while ((count = archive_read_data(disk, block, sizeof(block))) > 0) {
        if (archive_write_data(tar, block, (size_t)count) < 0)
            return false;
        meter_set(meter, (uint64_t)archive_filter_bytes(tar, 0));
    }
    return count == 0;
}

static bool copy_entries(struct archive *disk, struct archive *tar,
                         const struct tree_source *source, struct meter *meter)
{
    struct archive_entry *entry;
    int status;
    while ((status = archive_read_next_header(disk, &entry)) == ARCHIVE_OK) {
        const char *path = archive_entry_pathname(entry);
        if (text_equal(path, source->left_out))
            continue;
        AUTO_FREE char *name = text_format("%s%s", source->top, path + strlen(source->path));
        archive_entry_copy_pathname(entry, name);
        archive_read_disk_descend(disk);
        if (archive_write_header(tar, entry) < ARCHIVE_WARN ||
            (archive_entry_size(entry) > 0 && !copy_content(disk, tar, meter)))
            return false;
    }
    return status == ARCHIVE_EOF && archive_write_close(tar) == ARCHIVE_OK;
}

int tree_pack(const struct tree_source *source, int fd, struct meter *meter, struct error *error)
{
    struct archive *disk = archive_read_disk_new(), *tar = archive_write_new();
    archive_read_disk_set_behavior(disk, ARCHIVE_READDISK_NO_XATTR | ARCHIVE_READDISK_NO_ACL |
                                             ARCHIVE_READDISK_NO_FFLAGS);
    archive_write_set_format_gnutar(tar);
    archive_write_open_fd(tar, fd);
    int result = 0;
    if (archive_read_disk_open(disk, source->path) != ARCHIVE_OK ||
        !copy_entries(disk, tar, source, meter))
        result = error_fail(error, "cannot copy %s: %s", source->path,
                            archive_error_string(archive_errno(disk) ? disk : tar));
    archive_read_free(disk);
    archive_write_free(tar);
    return result;
}
