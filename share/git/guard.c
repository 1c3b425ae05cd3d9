#include "share/git/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "share/git/folders.h"
#include "share/git/named.h"
#include "share/git/roles.h"
#include "share/host/fold.h"
#include "share/host/notices.h"
#include "share/host/rules.h"

#define RENAMED_LIMIT (256 * MIB)
/* Each write to a file in place has the whole of it checked. */
#define IN_PLACE_LIMIT (4 * MIB)

#define NAMED "git's settings name it as a hook, a script or a config file"
#define NAMED_ALREADY "the folder has hooks or scripts already, which git would then run"
#define FIXED "git on the host would run or obey it"
#define FOREIGN_DRAFT "the VM did not make it, and git on the host may be writing it"

/* The drafts that the guest has made, and the files that say where its worktrees are. */
static struct identity own_files[256];

static int refuse(const char *path, const char *reason)
{
    notice("`share.git: guarded` refused a change to %.300s: %s", path, reason);
    return EPERM;
}

static struct identity *find_own_file(const struct identity *identity)
{
    for (size_t i = 0; i < COUNT_OF(own_files); i++)
        if (identity_compare(&own_files[i], identity) == 0)
            return &own_files[i];
    return NULL;
}

static int check(const char *path, const struct git_file *file, const struct buffer *before,
                 const struct buffer *after)
{
    const char *reason = file->check(&(struct git_edit){file->folder, before, after});
    return reason ? refuse(path, reason) : 0;
}

static int read_checked(const char *path, size_t limit, struct buffer *content)
{
    return disk_read(path, limit, content) ? refuse(path, "it is too large, or no plain file") : 0;
}

/* Of an index only the new content counts, and the old may be large. */
static int read_before(const char *path, const struct git_file *file, struct buffer *content)
{
    return file->check == git_check_index ? 0 : read_checked(path, IN_PLACE_LIMIT, content);
}

static int check_arriving_content(const struct arrival *arrival, const struct git_file *file)
{
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    if (arrival->has_other_names)
        return refuse(arrival->path, "it could be written through its other name");
    const bool stays = text_equal(arrival->source, arrival->path);
    if (!stays && read_before(arrival->path, file, &before))
        return EPERM;
    const size_t limit = file->check == git_check_index ? RENAMED_LIMIT : IN_PLACE_LIMIT;
    if (arrival->source && read_checked(arrival->source, limit, &after))
        return EPERM;
    return check(arrival->path, file, &before, &after);
}

/* The host's git writes through a link. `git init` makes one to "testing" as a probe. */
static bool is_odd(const struct arrival *arrival, const struct git_file *file)
{
    if (S_ISREG(arrival->type) || S_ISDIR(arrival->type))
        return false;
    if (file->role != GIT_DATA)
        return true;
    const char *name = path_name(arrival->path);
    const bool is_probe = text_equal(arrival->link_target, "testing") && *name == 't' &&
                          strlen(name) == strlen("tXXXXXX");
    return !is_probe && git_is_in_folder(arrival->path);
}

/* With both, one file less would make git read the folder's index by another config. */
static bool joins_commondir(const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    return git_is_mark(path) && disk_type(folder, "objects") && disk_type(folder, "commondir") &&
           git_is_folder(folder);
}

static int check_arriving_file(const struct arrival *arrival)
{
    const char *path = arrival->path;
    AUTO_GIT_FILE struct git_file file = git_file_at(path, arrival->type);
    if (file.role == GIT_FIXED)
        return refuse(path, FIXED);
    if (is_odd(arrival, &file))
        return refuse(path, "a git folder may hold only folders and plain files");
    if (file.role == GIT_DRAFT && arrival->source)
        return refuse(path, "a lock can only be made anew");
    if (joins_commondir(path))
        return refuse(path, "a worktree's git folder has no objects of its own");
    return file.role == GIT_CHECKED ? check_arriving_content(arrival, &file) : 0;
}

int guard_arrival(const struct arrival *arrival)
{
    if (!rules_given()->guards_git)
        return 0;
    const char *path = arrival->path;
    const enum git_naming naming = git_naming_of(path);
    if (naming == GIT_NAMED || (naming == GIT_ABOVE_NAMED && S_ISLNK(arrival->type)))
        return refuse(path, NAMED);
    AUTO_FREE char *folder = path_parent(path);
    if (git_is_dot_git(path) && git_would_name_in(folder, !S_ISDIR(arrival->type)))
        return refuse(path, NAMED_ALREADY);
    return check_arriving_file(arrival);
}

static int check_resident(void *context, const char *path, const struct stat *facts)
{
    (void)context;
    const struct arrival resident = {.path = path,
                                     .type = facts->st_mode & S_IFMT,
                                     .source = path,
                                     .has_other_names = facts->st_nlink > 1};
    return check_arriving_file(&resident);
}

int guard_new_repository(const char *folder)
{
    if (git_would_name_in(folder, false))
        return refuse(folder, NAMED_ALREADY);
    return disk_walk(folder, true, check_resident, NULL);
}

static int check_role(const char *path, const struct git_file *file, const struct facts *facts)
{
    if (git_naming_of(path) == GIT_NAMED)
        return refuse(path, NAMED);
    if (file->role == GIT_FIXED)
        return refuse(path, FIXED);
    if (file->role == GIT_DRAFT && !(facts->identity.inode && find_own_file(&facts->identity)))
        return refuse(path, FOREIGN_DRAFT);
    return 0;
}

int guard_change(const char *path, const struct facts *facts)
{
    if (!rules_given()->guards_git)
        return 0;
    AUTO_GIT_FILE struct git_file file = git_file_at(path, facts->stat.st_mode);
    return check_role(path, &file, facts);
}

static bool is_worktrees_folder(const char *folder)
{
    AUTO_FREE char *above = path_parent(folder);
    return text_equal(path_name(above), "worktrees") && git_is_folder(folder);
}

/* To git in the guest such a worktree looks deleted, and `git worktree prune` would end it. */
static bool is_of_unshared_worktree(const char *folder)
{
    AUTO_FREE char *pointer = path_join(folder, "gitdir");
    AUTO_CLOSE int fd = is_worktrees_folder(folder) ? disk_open(pointer, O_PATH) : -1;
    struct facts facts;
    if (fd < 0 || disk_facts(fd, &facts) || find_own_file(&facts.identity))
        return false;
    AUTO_BUFFER struct buffer line = {0};
    disk_read(pointer, PATH_MAX, &line);
    AUTO_FREE char *place = path_absolute(folder, buffer_text(&line));
    return !rules_share_of(place);
}

/* `git gc` takes locks in every worktree. */
static bool belongs_to_unshared_worktree(const char *path)
{
    if (!strstr(path, "/worktrees/") || text_ends(path, ".lock"))
        return false;
    AUTO_FREE char *folded = fold_path(path);
    FOR_EACH_CUT (cut, path, folded) {
        AUTO_FREE char *folder = cut_folder(&cut);
        if (is_of_unshared_worktree(folder))
            return true;
    }
    return false;
}

int guard_departure(const char *path, const struct facts *facts)
{
    if (!rules_given()->guards_git)
        return 0;
    AUTO_GIT_FILE struct git_file file = git_file_at(path, facts->stat.st_mode);
    if (check_role(path, &file, facts))
        return EPERM;
    if (belongs_to_unshared_worktree(path))
        return refuse(path, "its worktree is not shared with the VM, and may well be in use");
    if (file.role != GIT_CHECKED)
        return 0;
    AUTO_BUFFER struct buffer before = {0};
    if (read_before(path, &file, &before))
        return EPERM;
    return check(path, &file, &before, &(struct buffer){0});
}

static void apply(const struct content_change *change, const struct buffer *before, size_t offset,
                  struct buffer *after)
{
    const size_t end = offset + change->length;
    const size_t size = change->data ? MAX(before->length, end) : offset;
    AUTO_FREE char *bytes = memory_new(size + 1);
    memcpy(bytes, buffer_text(before), MIN(before->length, size));
    if (change->data)
        memcpy(bytes + offset, change->data, change->length);
    buffer_add(after, bytes, size);
}

int guard_content(const char *path, const struct content_change *change)
{
    if (!rules_given()->guards_git)
        return 0;
    AUTO_GIT_FILE struct git_file file = git_file_at(path, S_IFREG);
    if (file.role != GIT_CHECKED)
        return 0;
    /* The guest's kernel then falls back on plain writes. */
    if (!change)
        return EXDEV;
    AUTO_BUFFER struct buffer before = {0};
    AUTO_BUFFER struct buffer after = {0};
    if (read_checked(path, IN_PLACE_LIMIT, &before))
        return EPERM;
    const size_t offset = change->offset < 0 ? before.length : (size_t)change->offset;
    if (offset + change->length > IN_PLACE_LIMIT)
        return refuse(path, "it would be too large to check");
    apply(change, &before, offset, &after);
    return check(path, &file, &before, &after);
}

bool guard_covers(const char *path, mode_t type)
{
    if (!rules_given()->guards_git)
        return false;
    AUTO_GIT_FILE struct git_file file = git_file_at(path, type);
    return file.role != GIT_DATA || git_naming_of(path) == GIT_NAMED;
}

int guard_second_name(const char *path, mode_t type)
{
    return guard_covers(path, type) ? refuse(path, "it could be written through a second name") : 0;
}

void guard_note_made(const char *path, const struct facts *facts)
{
    static size_t next;
    if (!rules_given()->guards_git)
        return;
    if (git_is_dot_git(path) || git_is_mark(path))
        git_forget_names();
    AUTO_GIT_FILE struct git_file file = git_file_at(path, facts->stat.st_mode);
    if (file.role != GIT_DRAFT && !text_equal(path_name(path), "gitdir"))
        return;
    struct identity *unused = find_own_file(&(struct identity){0});
    *(unused ? unused : &own_files[next++ % COUNT_OF(own_files)]) = facts->identity;
}

void guard_note_gone(const char *path, const struct facts *facts)
{
    struct identity *own = find_own_file(&facts->identity);
    if (own)
        *own = (struct identity){0};
    if (git_is_dot_git(path) || S_ISDIR(facts->stat.st_mode))
        git_forget_names();
}
