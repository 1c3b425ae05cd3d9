#include "share/tree/resolve.h"

#include <errno.h>
#include <fcntl.h>

#include "common/os/path.h"
#include "share/filter/access.h"
#include "share/tree/handles.h"

int resolve_node(struct node *node, struct entry *entry)
{
    if (!node)
        return ESTALE;
    if (!node->parent) {
        entry->facts = entry_made_up(S_IFDIR);
        return 0;
    }
    AUTO_FREE char *path = node_path(node, NULL);
    const int failure = path ? entry_at(path, entry) : ENOENT;
    if (!failure && (node_stands_for(node, &entry->facts) || node_renew(node, &entry->facts)))
        return 0;
    if (failure && failure != ENOENT)
        return failure;
    entry_close(entry);
    if (!node->handles || node->handles->fd < 0)
        return ESTALE;
    return entry_of_open_file(node->handles->fd, entry);
}

int resolve_name(const struct node *parent, const char *name, struct entry *entry)
{
    if (!parent || !S_ISDIR(parent->type))
        return ESTALE;
    AUTO_FREE char *path = node_path(parent, name);
    if (path)
        return entry_at(path, entry);
    AUTO_FREE char *folder = node_path(parent, NULL);
    return folder ? ENAMETOOLONG : ENOENT;
}

static int open_folder(const char *path)
{
    const int existing = disk_open(path, O_PATH | O_DIRECTORY);
    if (existing >= 0 || errno != ENOENT)
        return existing;
    if (cover_at(path) != COVER_ABOVE || access_is_readonly(path, S_IFDIR) ||
        access_is_hidden(path, S_IFDIR)) {
        errno = ENOENT;
        return -1;
    }
    AUTO_FREE char *above = path_parent(path);
    AUTO_CLOSE int parent = open_folder(above);
    if (parent < 0 || mkdirat(parent, path_name(path), 0755) < 0)
        return -1;
    return disk_open(path, O_PATH | O_DIRECTORY);
}

int resolve_folder_of(const struct entry *entry, int *fd)
{
    AUTO_FREE char *folder = path_parent(entry->path);
    *fd = open_folder(folder);
    if (*fd >= 0)
        return 0;
    return errno == ELOOP || errno == ENOTDIR ? ESTALE : errno;
}
