/*
 * Nothing leads from a file to its other names, so the shares are searched for the protected files
 * that have several. A new name or a rename changes a file's ctime. So the search holds for each
 * file that has not changed since, and the guest's own changes are noted as it makes them.
 */
#include "share/filter/links.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/os/clock.h"
#include "share/filter/access.h"
#include "share/git/guard.h"
#include "share/host/rules.h"

enum {
    /* The host can rename a folder unseen. A search lasts this long, or so many times its cost. */
    SHORTEST_LIFE_MS = 2000,
    LIFE_PER_COST = 50,
    NOTED_LIMIT = 200000,
};

struct linked_file {
    dev_t device;
    ino_t inode;
    enum link_protection protection;
    int64_t changed; /* of a noted file: its ctime, and when it was noted */
    int64_t noted_at;
};

static void *found, *noted;
static size_t noted_count;
static int64_t searched_wall, expires, life_ms = SHORTEST_LIFE_MS;

static int compare(const void *first, const void *second)
{
    const struct linked_file *a = first, *b = second;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return (a->device > b->device) - (a->device < b->device);
}

static struct linked_file *find(void **tree, const struct stat *facts)
{
    const struct linked_file key = {.device = facts->st_dev, .inode = facts->st_ino};
    struct linked_file **place = (struct linked_file **)tfind(&key, tree, compare);
    return place ? *place : NULL;
}

static struct linked_file *obtain(void **tree, const struct stat *facts)
{
    struct linked_file *file = find(tree, facts);
    if (file)
        return file;
    file = memory_new(sizeof(*file));
    *file = (struct linked_file){.device = facts->st_dev, .inode = facts->st_ino};
    if (!tsearch(file, tree, compare))
        abort();
    return file;
}

static enum link_protection protection_at(const char *path)
{
    if (access_is_hidden(path, S_IFREG))
        return LINK_HIDDEN;
    const bool is_fixed = access_is_readonly(path, S_IFREG) || guard_covers(path, S_IFREG);
    /* A package manager's store may be shared read-only, and linked into the project. */
    const struct share *share = rules_share_of(path);
    return is_fixed && share && share->writable ? LINK_READONLY : LINK_FREE;
}

/* `wanted` may have one name only, and be open under another that is gone. */
static int examine(void *wanted, const char *path, const struct stat *facts)
{
    const bool is_wanted = facts->st_ino == ((const struct stat *)wanted)->st_ino;
    if (!S_ISREG(facts->st_mode) || (facts->st_nlink < 2 && !is_wanted))
        return 0;
    const enum link_protection protection = protection_at(path);
    if (protection != LINK_FREE) {
        struct linked_file *file = obtain(&found, facts);
        file->protection = MAX(file->protection, protection);
    }
    return 0;
}

static void forget_noted(void)
{
    tdestroy(noted, free);
    noted = NULL;
    noted_count = 0;
}

void links_forget(void)
{
    tdestroy(found, free);
    found = NULL;
    forget_noted();
    expires = 0;
}

static void search(const struct stat *wanted)
{
    links_forget();
    /* This is the clock that stamps files. */
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME_COARSE, &wall);
    searched_wall = disk_nanoseconds(wall);
    const int64_t began = clock_now();
    const struct share_list *shares = &rules_given()->shares;
    for (size_t i = 0; i < shares->count; i++)
        if (shares->items[i].writable || access_has_checkout_rules())
            disk_walk(shares->items[i].path, false, examine, (void *)wanted);
    life_ms = MAX(SHORTEST_LIFE_MS, (clock_now() - began) * LIFE_PER_COST);
    expires = clock_now() + life_ms;
}

enum link_protection links_protection(const struct facts *facts, bool is_nameless)
{
    const struct stat *stat = &facts->stat;
    if (!S_ISREG(stat->st_mode) || stat->st_nlink < (is_nameless ? 1 : 2))
        return LINK_FREE;
    const int64_t changed = disk_nanoseconds(stat->st_ctim);
    const struct linked_file *file = find(&noted, stat);
    if (file && file->changed == changed && clock_now() - file->noted_at < life_ms)
        return file->protection;
    if (is_nameless || changed >= searched_wall || clock_now() >= expires)
        search(stat);
    file = find(&found, stat);
    return file ? file->protection : LINK_FREE;
}

void links_note_change(int fd, enum link_protection protection)
{
    struct stat facts;
    if (fstat(fd, &facts) < 0 || !S_ISREG(facts.st_mode) || !facts.st_nlink)
        return;
    if (facts.st_nlink < 2 && !find(&noted, &facts))
        return;
    if (++noted_count > NOTED_LIMIT)
        forget_noted();
    struct linked_file *file = obtain(&noted, &facts);
    file->protection = protection;
    file->changed = disk_nanoseconds(facts.st_ctim);
    file->noted_at = clock_now();
}
