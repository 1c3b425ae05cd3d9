#include "common/signing/run_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"

#define BYTE_LIMIT GIB

enum {
    FILE_LIMIT = 1000000
};

int run_files_count(struct run_files *files, uint64_t size, struct error *error)
{
    if (++files->count > FILE_LIMIT)
        return error_fail(error, "it has more than %d files, which no run leaves", FILE_LIMIT);
    if (size > BYTE_LIMIT - files->bytes)
        return error_fail(error, "its files come to more than %s, which no run leaves",
                          units_size(BYTE_LIMIT).text);
    files->bytes += size;
    return 0;
}

void run_files_add(struct run_files *files, const char *name, enum run_file_kind kind,
                   struct digest *content)
{
    static const char *const kinds[] = {[RUN_FILE_PLAIN] = "file",
                                        [RUN_FILE_FOLDER] = "folder",
                                        [RUN_FILE_LINK] = "link",
                                        [RUN_FILE_SPECIAL] = "special"};
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, name);
    digest_add_text(&digest, kinds[kind]);
    digest_add_text(&digest, digest_finish(content, 64).text);
    text_list_add(text_equal(name, "output") ? &files->output : &files->results,
                  digest_finish(&digest, 64).text);
}

static int read_plain(int folder, const char *name, struct digest *content)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO_FREE char *block = memory_resize(NULL, 64, KIB);
    ssize_t count = -1;
    while (fd >= 0 && (count = read(fd, block, 64 * KIB)) > 0)
        digest_add(content, block, (size_t)count);
    return count < 0 ? -1 : 0;
}

static int read_link(int folder, const char *name, struct digest *content)
{
    AUTO_FREE char *target = memory_new(PATH_MAX);
    const ssize_t length = readlinkat(folder, name, target, PATH_MAX);
    if (length < 0)
        return -1;
    digest_add(content, target, (size_t)length);
    return 0;
}

static enum run_file_kind kind_of(mode_t mode)
{
    if (S_ISREG(mode))
        return RUN_FILE_PLAIN;
    if (S_ISDIR(mode))
        return RUN_FILE_FOLDER;
    return S_ISLNK(mode) ? RUN_FILE_LINK : RUN_FILE_SPECIAL;
}

static int add_children(struct run_files *files, int parent, const char *name, const char *prefix,
                        struct error *error);

static int add_child(struct run_files *files, int folder, const char *name, const char *relative,
                     struct error *error)
{
    struct stat facts;
    if (fstatat(folder, name, &facts, AT_SYMLINK_NOFOLLOW) < 0)
        return error_errno(error, "cannot read %s", relative);
    const enum run_file_kind kind = kind_of(facts.st_mode);
    if (run_files_count(files, kind == RUN_FILE_PLAIN ? (uint64_t)facts.st_size : 0, error) < 0)
        return -1;
    struct digest content;
    digest_start(&content);
    if (kind == RUN_FILE_PLAIN && read_plain(folder, name, &content) < 0)
        return error_errno(error, "cannot read %s", relative);
    if (kind == RUN_FILE_LINK && read_link(folder, name, &content) < 0)
        return error_errno(error, "cannot read %s", relative);
    run_files_add(files, relative, kind, &content);
    if (kind != RUN_FILE_FOLDER)
        return 0;
    AUTO_FREE char *prefix = text_format("%s/", relative);
    return add_children(files, folder, name, prefix, error);
}

static int add_children(struct run_files *files, int parent, const char *name, const char *prefix,
                        struct error *error)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return error_errno(error, "cannot read %s", *prefix ? prefix : name);
    const int folder_fd = memory_take_fd(&fd);
    int result = 0;
    for (const struct dirent *child; result == 0 && (child = readdir(folder));) {
        AUTO_FREE char *relative = text_format("%s%s", prefix, child->d_name);
        if (!text_equal(child->d_name, ".") && !text_equal(child->d_name, "..") &&
            !text_equal(relative, RUN_RECORD_FILE) && !text_equal(relative, RUN_CHANGES_FOLDER))
            result = add_child(files, folder_fd, child->d_name, relative, error);
    }
    closedir(folder);
    return result;
}

int run_files_add_folder(struct run_files *files, const char *folder, struct error *error)
{
    return add_children(files, AT_FDCWD, folder, "", error);
}

static struct digest_text digest_sorted(struct text_list *list)
{
    text_list_sort(list);
    struct digest digest;
    digest_start(&digest);
    for (size_t i = 0; i < list->count; i++)
        digest_add_text(&digest, list->items[i]);
    return digest_finish(&digest, 64);
}

json_t *run_files_digests(struct run_files *files)
{
    const struct digest_text output = digest_sorted(&files->output);
    const struct digest_text results = digest_sorted(&files->results);
    return json_pack("{ss ss}", "output", output.text, "results", results.text);
}

void run_files_free(struct run_files *files)
{
    text_list_free(&files->output);
    text_list_free(&files->results);
}
