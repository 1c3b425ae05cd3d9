#include "review/baseline/pack.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"

int pack_open(const char *baseline, struct pack *pack, struct error *error)
{
    if (*baseline != '/')
        return error_set(error, ERROR_USAGE, "`baseline` must be the absolute path of a folder");
    if (file_make_folders(baseline, 0700, error) < 0)
        return -1;
    AUTO_FREE char *path = path_join(baseline, "pack");
    pack->fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (pack->fd < 0)
        return error_errno(error, "cannot open %s", path);
    pack->end = lseek(pack->fd, 0, SEEK_END);
    return 0;
}

int pack_record(struct pack *pack, struct manifest_entry *entry, const struct content *content,
                struct error *error)
{
    manifest_describe(entry, content);
    if (content->kind != CONTENT_FILE || !content_is_text(content))
        return 0;
    entry->offset = atomic_fetch_add(&pack->end, (long long)content->size);
    for (size_t done = 0; done < content->size;) {
        const ssize_t count = pwrite(pack->fd, content->data + done, content->size - done,
                                     entry->offset + (off_t)done);
        if (count < 0)
            return error_errno(error, "cannot write the baseline");
        done += (size_t)count;
    }
    return 0;
}

bool pack_load(const struct pack *pack, const struct manifest_entry *entry, struct content *content)
{
    if (entry->offset < 0 || entry->size > CONTENT_TEXT_LIMIT)
        return false;
    *content = manifest_content(entry);
    if (lseek(pack->fd, entry->offset, SEEK_SET) < 0 || content_load(pack->fd, content) < 0)
        return false;
    return text_equal(content->hash.text, entry->hash.text);
}

int pack_sync(const struct pack *pack, struct error *error)
{
    return fsync(pack->fd) < 0 ? error_errno(error, "cannot write the baseline") : 0;
}

void pack_close(struct pack *pack)
{
    memory_close_at(&pack->fd);
}
