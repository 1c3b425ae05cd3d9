#include "share/filter/copies.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "share/filter/access.h"
#include "share/filter/checkouts.h"
#include "share/filter/links.h"
#include "share/git/folders.h"
#include "share/host/rules.h"

/* Git writes a file whole, or in blocks of this size. A script cut anywhere else is another one. */
#define GIT_BLOCK (16 * KIB)
#define COMPARED_LIMIT (16 * MIB)

/* The project's file that stands where this one does in its worktree, or NULL. Caller frees. */
static char *original_of(const char *path)
{
    const char *relative = NULL;
    AUTO_FREE char *folded = fold_path(path);
    FOR_EACH_CUT (cut, path, folded)
        if (checkout_may_be_at(&cut) && !checkout_is_project(&cut) && checkout_is_at(&cut))
            relative = cut.rest;
    if (!relative || access_is_fixed(path) || git_is_dot_git(path) || git_is_in_folder(path))
        return NULL;
    return path_join(rules_given()->project, relative);
}

/* Comparing with a hidden file would tell the guest what it holds. */
static int open_original(const char *path, mode_t type, struct facts *facts)
{
    AUTO_FREE char *original = original_of(path);
    AUTO_CLOSE int fd = original ? disk_open(original, O_PATH) : -1;
    if (fd < 0 || disk_facts(fd, facts) || (facts->stat.st_mode & S_IFMT) != (type & S_IFMT))
        return -1;
    if (access_is_hidden(original, type) || links_hide_content(facts, false))
        return -1;
    /* Any other may be the guest's own work. */
    if (!access_is_readonly(original, type) && !guard_covers(original, type))
        return -1;
    return memory_take_fd(&fd);
}

static bool leads_to(int link, const char *wanted)
{
    char target[PATH_MAX] = "";
    return readlinkat(link, "", target, sizeof(target) - 1) > 0 && text_equal(target, wanted);
}

bool copies_permit_arrival(const struct arrival *arrival)
{
    struct facts facts;
    AUTO_CLOSE int fd = arrival->source ? -1 : open_original(arrival->path, arrival->type, &facts);
    return fd >= 0 && (!S_ISLNK(arrival->type) || leads_to(fd, arrival->link_target));
}

static bool holds_at(int original, const char *data, size_t length, off_t offset)
{
    AUTO_CLOSE int fd = disk_reopen(original, O_RDONLY);
    AUTO_FREE char *bytes = memory_new(length + 1);
    return pread(fd, bytes, length, offset) == (ssize_t)length && memcmp(bytes, data, length) == 0;
}

bool copies_permit_write(const char *path, const struct content_change *change)
{
    struct facts facts;
    AUTO_CLOSE int fd = open_original(path, S_IFREG, &facts);
    if (fd < 0 || !change || !change->data || change->offset < 0)
        return false;
    const uint64_t end = (uint64_t)change->offset + change->length;
    if ((uint64_t)change->offset % GIT_BLOCK)
        return false;
    if (end % GIT_BLOCK && end != (uint64_t)facts.stat.st_size)
        return false;
    return holds_at(fd, change->data, change->length, change->offset);
}

bool copies_is_one(const char *path, mode_t type)
{
    struct facts facts;
    AUTO_CLOSE int fd = open_original(path, type, &facts);
    if (fd < 0 || !S_ISREG(type))
        return fd >= 0;
    AUTO_BUFFER struct buffer content = {0};
    if (disk_read(path, COMPARED_LIMIT, &content) || content.length != (size_t)facts.stat.st_size)
        return false;
    return holds_at(fd, buffer_text(&content), content.length, 0);
}
