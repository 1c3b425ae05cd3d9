#include "guest/authority/trust_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "guest/authority/pem.h"
#include "guest/authority/trust_paths.h"
#include "guest/authority/trust_variables.h"

#define FILE_LIMIT (4 * MIB)
#define DRAFT TRUST_FOLDER "/draft.XXXXXX"

bool trust_files_read(const char *path, struct buffer *into)
{
    struct stat facts;
    if (stat(path, &facts) < 0 || !S_ISREG(facts.st_mode))
        return false;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct error ignored;
    return fd >= 0 && io_read_all(fd, FILE_LIMIT, into, NULL, TASK_FOREVER, &ignored) == 0;
}

int trust_files_put(const char *path, const struct buffer *content, struct error *error)
{
    char draft[] = DRAFT;
    AUTO_CLOSE int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot write %s", path);
    const bool written = io_write(fd, content->data, content->length) == 0 && fchmod(fd, 0644) == 0;
    if (written && rename(draft, path) == 0)
        return 0;
    error_record_errno(error, "cannot write %s", path);
    unlink(draft);
    return -1;
}

int trust_files_edit(int fd, const struct buffer *old, const struct buffer *content)
{
    size_t same = 0;
    while (same < old->length && same < content->length && old->data[same] == content->data[same])
        same++;
    if (same == old->length && same == content->length)
        return 0;
    if (lseek(fd, (off_t)same, SEEK_SET) < 0)
        return -1;
    if (io_write(fd, buffer_text(content) + same, content->length - same) < 0)
        return -1;
    return ftruncate(fd, (off_t)content->length);
}

char *trust_files_system_roots(void)
{
    static const char *const bundles[] = {TRUST_SYSTEM_BUNDLES};
    for (size_t i = 0; i < COUNT_OF(bundles); i++) {
        AUTO_BUFFER struct buffer text = {0};
        if (trust_files_read(bundles[i], &text) && text.length)
            return buffer_take(&text);
    }
    return NULL;
}

/* Of two certificates with one subject, OpenSSL tries only the first. */
int trust_files_put_bundle(const char *path, const char *authority, const char *others,
                           struct error *error)
{
    AUTO_FREE char *unmarked = pem_without_marked(others);
    AUTO_BUFFER struct buffer bundle = {0};
    buffer_add_text(&bundle, authority);
    pem_add_public(&bundle, unmarked);
    return trust_files_put(path, &bundle, error);
}

static int merge(const char *authority, const char *source, struct error *error)
{
    AUTO_FREE char *path = text_format(TRUST_MERGED "%s", source);
    AUTO_FREE char *folder = path_parent(path);
    if (file_make_folders(folder, 0755, error) < 0)
        return -1;
    AUTO_BUFFER struct buffer text = {0};
    if (trust_files_read(source, &text))
        return trust_files_put_bundle(path, authority, buffer_text(&text), error);
    /* It may be a folder, or a file that an entry point has yet to make. */
    if (!file_exists(path) && symlink(source, path) < 0)
        return error_errno(error, "cannot create %s", path);
    return 0;
}

static int list_merged(void *sources, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat facts;
    if (lstat(path, &facts) == 0 && S_ISDIR(facts.st_mode))
        return file_each(path, list_merged, sources);
    text_list_add_once(sources, path + strlen(TRUST_MERGED));
    return 0;
}

int trust_files_merge(const char *authority, const struct text_list *environment,
                      struct error *error)
{
    AUTO_TEXT_LIST struct text_list sources = {0};
    file_each(TRUST_MERGED, list_merged, &sources);
    trust_variables_list_merged(environment, &sources);
    int result = 0;
    for (size_t i = 0; i < sources.count; i++)
        if (merge(authority, sources.items[i], error) < 0)
            result = -1;
    return result;
}
