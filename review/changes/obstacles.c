#include "review/changes/obstacles.h"

#include <fcntl.h>
#include <string.h>

#include "common/os/system.h"
#include "common/text.h"
#include "review/files/walk.h"

static bool will_be_removed(const struct change_list *changes, const char *path)
{
    const struct change *change = change_list_find(changes, path);
    return change && change_is_removal(change) && change_is_writable(change);
}

/* Gives 0 if there is nothing. */
static mode_t type_at(int repo, const char *path)
{
    AUTO_CLOSE int fd = system_open_beneath(repo, path, O_PATH | O_NOFOLLOW);
    struct stat facts;
    return fd >= 0 && fstat(fd, &facts) == 0 ? facts.st_mode & S_IFMT : 0;
}

static void check_way(int repo, const struct change_list *changes, struct change *change)
{
    const char *path = change->path;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *above = text_slice(path, (size_t)(slash - path));
        const mode_t type = type_at(repo, above);
        if (S_ISDIR(type))
            continue;
        if (!type || will_be_removed(changes, above))
            return;
        if (S_ISLNK(type))
            change->refused = text_format("it lies below the link %s", above);
        else if (!change->conflict)
            change->conflict = text_format("your file %s is in the way", above);
        return;
    }
}

static enum walk_step require_removal(void *context, const struct walk_entry *entry,
                                      struct error *error)
{
    const struct change_list *changes = context;
    size_t first;
    if (S_ISDIR(entry->facts.st_mode) && change_list_below(changes, entry->path, &first))
        return WALK_ENTER;
    if (will_be_removed(changes, entry->path))
        return WALK_NEXT;
    return error_fail(error, "it still holds %s", entry->path);
}

static void check_place(int repo, struct change_list *changes, struct change *change)
{
    const struct walk_visitor visitor = {.visit = require_removal, .context = changes};
    struct error error;
    if (walk_folder(repo, change->path, &visitor, &error) < 0)
        change->conflict = text_format("your folder is in the way: %s", error.message);
}

static bool will_hold(int repo, const struct change_list *changes, const char *folder,
                      const char *name)
{
    AUTO_FREE char *path = walk_join(folder, name);
    size_t first;
    return change_list_find(changes, path) || change_list_below(changes, path, &first) ||
           type_at(repo, path);
}

/* Git takes such a folder for a repository, whatever its name, and obeys the settings in it. */
static bool will_be_repository(int repo, const struct change_list *changes, const char *folder)
{
    if (!will_hold(repo, changes, folder, "HEAD"))
        return false;
    if (will_hold(repo, changes, folder, "commondir"))
        return true;
    return will_hold(repo, changes, folder, "objects") && will_hold(repo, changes, folder, "refs");
}

static void check_repositories(int repo, const struct change_list *changes, struct change *change)
{
    const char *path = change->path;
    for (const char *end = path; end && !change->refused; end = strchr(end + 1, '/')) {
        AUTO_FREE char *folder = text_slice(path, (size_t)(end - path));
        const bool is_checkout = !*folder && type_at(repo, ".git");
        if (!is_checkout && will_be_repository(repo, changes, folder))
            change->refused = text_copy("it belongs to a bare git repository");
    }
}

void obstacles_mark(int repo, struct change_list *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        check_repositories(repo, changes, change);
        if (change->refused)
            continue;
        if (change->ours.kind == CONTENT_NONE && !change_is_removal(change))
            check_way(repo, changes, change);
        else if (change->ours.kind == CONTENT_FOLDER && change_is_writable(change))
            check_place(repo, changes, change);
    }
}
