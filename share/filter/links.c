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
    /* For mere look-ups, quick searches may take all the time, and slow ones a tenth of it. */
    QUICK_MS = 20,
    REST_PER_COST = 10,
    NOTED_LIMIT = 200000,
};

struct linked_file {
    dev_t device;
    ino_t inode;
    enum link_protection protection;
    int64_t changed; /* of a noted file: its ctime, and when it was noted */
    int64_t noted_at;
    uint64_t searched_at_move; /* of one that was searched for by itself */
};

static void *found, *noted;
static size_t noted_count;
static uint64_t moves = 1;
static int64_t searched_wall, expires, rests_until, life_ms = SHORTEST_LIFE_MS;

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
        if (file->protection != LINK_HIDDEN)
            file->protection = protection;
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
    expires = rests_until = 0;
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
    const int64_t cost = clock_now() - began;
    life_ms = MAX(SHORTEST_LIFE_MS, cost * LIFE_PER_COST);
    expires = clock_now() + life_ms;
    rests_until = cost > QUICK_MS ? clock_now() + cost * REST_PER_COST : 0;
}

static struct linked_file *note(const struct stat *facts, enum link_protection protection)
{
    if (++noted_count > NOTED_LIMIT)
        forget_noted();
    struct linked_file *file = obtain(&noted, facts);
    file->protection = protection;
    file->changed = disk_nanoseconds(facts->st_ctim);
    file->noted_at = clock_now();
    return file;
}

static const struct linked_file *find_noted(const struct stat *facts)
{
    const struct linked_file *file = find(&noted, facts);
    const bool holds = file && file->changed == disk_nanoseconds(facts->st_ctim) &&
                       clock_now() - file->noted_at < life_ms;
    return holds ? file : NULL;
}

static enum link_protection as_found(const struct stat *facts)
{
    const struct linked_file *file = find(&found, facts);
    return file ? file->protection : LINK_FREE;
}

static enum link_protection of_named(const struct stat *facts, bool may_search)
{
    if (!S_ISREG(facts->st_mode) || facts->st_nlink < 2)
        return LINK_FREE;
    const struct linked_file *file = find_noted(facts);
    if (file)
        return file->protection;
    const bool is_outdated =
        disk_nanoseconds(facts->st_ctim) >= searched_wall || clock_now() >= expires;
    if (is_outdated && may_search)
        search(facts);
    return as_found(facts);
}

/* With one name left, such a file may be renamed to where git obeys it, but to nowhere hidden. */
static enum link_protection of_nameless(const struct stat *facts, bool minds_moves)
{
    if (!S_ISREG(facts->st_mode) || !facts->st_nlink)
        return LINK_FREE;
    const struct linked_file *file = find_noted(facts);
    if (file && file->searched_at_move && (!minds_moves || file->searched_at_move == moves))
        return file->protection;
    search(facts);
    note(facts, as_found(facts))->searched_at_move = moves;
    return as_found(facts);
}

enum link_protection links_protection(const struct facts *facts, bool is_nameless)
{
    return is_nameless ? of_nameless(&facts->stat, true) : of_named(&facts->stat, true);
}

bool links_hide_content(const struct facts *facts, bool is_nameless)
{
    if (!rules_given()->hide.count)
        return false;
    const struct stat *stat = &facts->stat;
    return (is_nameless ? of_nameless(stat, false) : of_named(stat, true)) == LINK_HIDDEN;
}

bool links_hide_name(const struct facts *facts)
{
    const bool may_search = clock_now() >= rests_until;
    return rules_given()->hide.count && of_named(&facts->stat, may_search) == LINK_HIDDEN;
}

void links_note_move(void)
{
    moves++;
}

void links_note_change(int fd, enum link_protection protection)
{
    struct stat facts;
    if (fstat(fd, &facts) < 0 || !S_ISREG(facts.st_mode) || !facts.st_nlink)
        return;
    if (facts.st_nlink > 1 || find(&noted, &facts))
        note(&facts, protection);
}
