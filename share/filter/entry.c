#include "share/filter/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "share/filter/access.h"
#include "share/host/rules.h"

struct facts entry_made_up(mode_t type)
{
    return (struct facts){
        .stat = {.st_mode = type | 0755, .st_nlink = 1, .st_uid = geteuid(), .st_gid = getegid()}};
}

mode_t entry_type(const struct entry *entry)
{
    return entry->facts.stat.st_mode & S_IFMT;
}

static bool is_hidden(const struct entry *entry)
{
    if (!entry->is_nameless && access_is_hidden(entry->path, entry_type(entry)))
        return true;
    return entry->borrows_fd ? links_hide_content(&entry->facts, entry->is_nameless)
                             : links_hide_name(&entry->facts);
}

static int open_path(struct entry *entry)
{
    entry->fd = disk_open(entry->path, O_PATH);
    if (entry->fd >= 0)
        return disk_facts(entry->fd, &entry->facts);
    /* The host has put something else in the place of a folder above it. */
    return errno == ELOOP || errno == ENOTDIR ? ENOENT : errno;
}

int entry_at(const char *path, struct entry *entry)
{
    *entry = (struct entry){.path = text_copy(path), .fd = -1, .cover = cover_at(path)};
    if (entry->cover == COVER_INSIDE)
        return ENOENT;
    const int failure = entry->cover == COVER_HERE ? ENOENT : open_path(entry);
    if (failure == ENOENT && entry->cover != COVER_NONE) {
        entry->facts = entry_made_up(S_IFDIR);
        return 0;
    }
    if (failure)
        return failure;
    /* A cover has its place even in a folder that is otherwise hidden. */
    const bool is_needed = entry->cover == COVER_ABOVE && S_ISDIR(entry_type(entry));
    entry->is_hidden = (!is_needed && is_hidden(entry)) || disk_is_alias(path);
    return entry->is_hidden ? ENOENT : 0;
}

static bool is_still_at_path(const struct entry *entry)
{
    struct facts there;
    AUTO_CLOSE int fd = disk_open(entry->path, O_PATH);
    return disk_facts(fd, &there) == 0 &&
           identity_compare(&there.identity, &entry->facts.identity) == 0;
}

int entry_of_open_file(int fd, struct entry *entry)
{
    static const char mark[] = " (deleted)";
    *entry = (struct entry){.path = disk_path_of(fd), .fd = fd, .borrows_fd = true};
    const int failure = disk_facts(fd, &entry->facts);
    if (failure || !entry->path)
        return failure ? failure : ESTALE;
    if (text_ends(entry->path, mark) && !is_still_at_path(entry)) {
        entry->path[strlen(entry->path) - strlen(mark)] = '\0';
        entry->is_nameless = true;
    }
    entry->is_hidden = !rules_share_of(entry->path) || is_hidden(entry);
    return entry->is_hidden ? ESTALE : 0;
}

void entry_close(struct entry *entry)
{
    if (entry->is_changing)
        links_note_change(entry->fd, entry->protection);
    if (!entry->borrows_fd)
        memory_close_at(&entry->fd);
    free(entry->path);
    *entry = (struct entry)ENTRY_NONE;
}
