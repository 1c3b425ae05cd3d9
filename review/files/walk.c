#include "review/files/walk.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/os/system.h"
#include "common/text.h"
#include "common/text_list.h"

struct walk {
    int root;
    const struct walk_visitor *visitor;
    size_t entries;
    struct error *error;
};

static int walk_below(struct walk *walk, const char *path, unsigned depth);

char *walk_join(const char *folder, const char *name)
{
    return *folder ? text_format("%s/%s", folder, name) : text_copy(name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static int report_unlisted(const struct walk *walk, const char *path, const char *reason)
{
    if (!walk->visitor->unlisted || !*path)
        return error_fail(walk->error, "cannot list %s: %s", *path ? path : "the folder", reason);
    walk->visitor->unlisted(walk->visitor->context, path, reason);
    return 0;
}

/* Stops just past the limit on entries. Leaves errno set when it fails. */
static int read_names(struct walk *walk, DIR *folder, struct text_list *names)
{
    while (walk->entries <= WALK_ENTRY_LIMIT) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            return errno ? -1 : 0;
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
            continue;
        text_list_add(names, entry->d_name);
        walk->entries++;
    }
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static int visit_all(struct walk *walk, DIR *folder, const char *path, unsigned depth)
{
    const struct walk_visitor *visitor = walk->visitor;
    AUTO_TEXT_LIST struct text_list names = {0};
    if (read_names(walk, folder, &names) < 0)
        return report_unlisted(walk, path, strerror(errno));
    if (walk->entries > WALK_ENTRY_LIMIT) {
        error_record(walk->error, ERROR_FAILED, "there are more than %d files", WALK_ENTRY_LIMIT);
        return error_hint(walk->error, "Name the folders that are generated in .gitignore.");
    }
    if (names.count)
        qsort((void *)names.items, names.count, sizeof(*names.items), compare_names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *below = walk_join(path, names.items[i]);
        struct walk_entry entry = {.path = below, .name = names.items[i]};
        if (fstatat(dirfd(folder), entry.name, &entry.facts, AT_SYMLINK_NOFOLLOW) < 0) {
            if (errno == ENOENT)
                continue;
            return report_unlisted(walk, path, strerror(errno));
        }
        const enum walk_step step = visitor->visit(visitor->context, &entry, walk->error);
        if (step == WALK_FAIL)
            return -1;
        if (step == WALK_NEXT)
            continue;
        if (walk_below(walk, below, depth + 1) < 0)
            return -1;
        if (visitor->leave)
            visitor->leave(visitor->context);
    }
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
static int walk_below(struct walk *walk, const char *path, unsigned depth)
{
    if (depth > WALK_DEPTH_LIMIT || strlen(path) > WALK_PATH_LIMIT)
        return report_unlisted(walk, path, "it lies too deep");
    AUTO_CLOSE int fd = system_open_beneath(walk->root, *path ? path : ".", O_RDONLY | O_DIRECTORY);
    if (fd < 0 && errno == ENOENT)
        return 0;
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return report_unlisted(walk, path, strerror(errno));
    memory_take_fd(&fd);
    const int result = visit_all(walk, folder, path, depth);
    closedir(folder);
    return result;
}

int walk_folder(int root, const char *path, const struct walk_visitor *visitor, struct error *error)
{
    struct walk walk = {.root = root, .visitor = visitor, .error = error};
    return walk_below(&walk, path, 0);
}
