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

void obstacles_mark(int repo, struct change_list *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct change *change = &changes->items[i];
        if (change->refused)
            continue;
        if (change->ours.kind == CONTENT_NONE && !change_is_removal(change))
            check_way(repo, changes, change);
        else if (change->ours.kind == CONTENT_FOLDER && change_is_writable(change))
            check_place(repo, changes, change);
    }
}
