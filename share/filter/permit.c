#include "share/filter/permit.h"

#include <errno.h>

#include "common/os/path.h"
#include "share/filter/access.h"
#include "share/filter/checkouts.h"
#include "share/filter/copies.h"
#include "share/filter/moved.h"
#include "share/git/folders.h"
#include "share/host/rules.h"

static int find_protected(void *checkout, const char *path, const struct stat *facts)
{
    const char *relative = path_below(checkout, path);
    if (!*relative || path_below(".git", relative))
        return 0;
    return access_protects_in_checkout(relative, facts->st_mode) ? EPERM : 0;
}

/* A `.git` decides whether its folder has a checkout's rules. It must not switch them at will. */
static int check_dot_git(const char *path, mode_t type)
{
    if (!access_has_checkout_rules() || !git_is_dot_git(path))
        return 0;
    if (!checkout_may_begin_with(path, S_ISDIR(type)))
        return 0;
    AUTO_FREE char *checkout = path_parent(path);
    return disk_walk(checkout, true, find_protected, checkout);
}

static int check_arrival(const struct arrival *arrival)
{
    const char *path = arrival->path;
    if (access_is_hidden(path, arrival->type))
        return EPERM;
    const enum cover cover = cover_at(path);
    if (cover > COVER_ABOVE || (cover == COVER_ABOVE && !S_ISDIR(arrival->type)))
        return EROFS;
    if (access_is_readonly(path, arrival->type))
        return EROFS;
    if (S_ISLNK(arrival->type) && access_has_rule_below(path))
        return EPERM;
    return guard_arrival(arrival);
}

static int check_arriving_below(void *context, const char *source, const struct stat *facts)
{
    const struct arrival *top = context;
    const char *inside = path_below(top->source, source);
    AUTO_FREE char *path = path_join(top->path, inside);
    const struct arrival arrival = {.path = path,
                                    .type = facts->st_mode & S_IFMT,
                                    .source = source,
                                    .has_other_names = facts->st_nlink > 1};
    return *inside ? check_arrival(&arrival) : 0;
}

/* With none of these, all that is protected is in a folder that is read-only or pinned. */
static bool has_rules_inside_folders(void)
{
    const struct share_rules *rules = rules_given();
    return access_has_checkout_rules() || rules->guards_git || rules->guest_only.count;
}

static int check_supposed(const struct arrival *arrival, bool may_make_repository)
{
    int refusal = check_arrival(arrival);
    const bool brings_more = arrival->source && S_ISDIR(arrival->type);
    if (!refusal && brings_more && (has_rules_inside_folders() || access_is_pinned(arrival->path)))
        refusal = disk_walk(arrival->source, true, check_arriving_below, (void *)arrival);
    AUTO_FREE char *folder = path_parent(arrival->path);
    if (!refusal && may_make_repository && git_is_folder(folder))
        refusal = guard_new_repository(folder);
    return refusal;
}

static int admit(const struct arrival *arrival)
{
    if (moved_away(arrival->path))
        return ESTALE;
    const int refusal = check_dot_git(arrival->path, arrival->type);
    if (refusal)
        return refusal;
    AUTO_FREE char *folder = path_parent(arrival->path);
    const bool may_make_repository =
        rules_given()->guards_git && git_is_mark(arrival->path) && !git_is_folder(folder);
    if (arrival->source || may_make_repository)
        links_note_move();
    disk_suppose(arrival->path, arrival->source, arrival->type);
    const int result = check_supposed(arrival, may_make_repository);
    disk_suppose(NULL, NULL, 0);
    return result;
}

static bool is_protected(const char *path, mode_t type)
{
    return access_is_readonly(path, type) || guard_covers(path, type);
}

int permit_creation(const struct arrival *arrival, bool *is_copy)
{
    const char *path = arrival->path;
    *is_copy = is_protected(path, arrival->type) && !access_is_hidden(path, arrival->type) &&
               cover_at(path) <= COVER_ABOVE && !git_is_mark(path) && !moved_away(path) &&
               copies_permit_arrival(arrival);
    return *is_copy ? 0 : admit(arrival);
}

static void begin_change(struct entry *entry)
{
    entry->protection = links_protection(&entry->facts, entry->is_nameless);
    entry->is_changing = true;
}

int permit_change(struct entry *entry)
{
    if (entry->fd < 0 || !rules_share_of(entry->path)->writable)
        return EROFS;
    if (moved_away(entry->path))
        return ESTALE;
    begin_change(entry);
    if (entry->protection != LINK_FREE)
        return EROFS;
    if (entry->is_nameless)
        return 0;
    if (access_is_readonly(entry->path, entry_type(entry)))
        return EROFS;
    return guard_change(entry->path, &entry->facts);
}

int permit_content(struct entry *entry, const struct content_change *change)
{
    int refusal = permit_change(entry);
    if (refusal || entry->is_nameless)
        return refusal;
    refusal = check_dot_git(entry->path, S_IFREG);
    return refusal ? refusal : guard_content(entry->path, change);
}

int permit_link(struct entry *source, const char *path)
{
    const int refusal = permit_change(source);
    if (refusal)
        return refusal;
    if (guard_second_name(source->path, entry_type(source)))
        return EPERM;
    const struct arrival arrival = {
        .path = path, .type = entry_type(source), .source = source->path, .has_other_names = true};
    return admit(&arrival);
}

static int check_departure(const char *path, const struct facts *facts)
{
    const mode_t type = facts->stat.st_mode & S_IFMT;
    if (access_is_hidden(path, type))
        return EPERM;
    if (access_is_readonly(path, type))
        return EROFS;
    return guard_departure(path, facts);
}

static int check_departing_below(void *context, const char *path, const struct stat *stat)
{
    (void)context;
    return check_departure(path, &(struct facts){.stat = *stat});
}

static int check_leaving_place(struct entry *entry)
{
    if (entry->cover != COVER_NONE)
        return EBUSY;
    if (moved_away(entry->path))
        return ESTALE;
    begin_change(entry);
    return check_dot_git(entry->path, entry_type(entry));
}

int permit_removal(struct entry *entry)
{
    const int refusal = check_leaving_place(entry);
    if (refusal)
        return refusal;
    /* `git worktree remove` takes the hooks of that checkout along. */
    const mode_t type = entry_type(entry);
    if (!access_is_readonly(entry->path, type) && guard_covers(entry->path, type) &&
        copies_is_one(entry->path, type))
        return 0;
    return check_departure(entry->path, &entry->facts);
}

static int check_source(struct entry *source)
{
    if (access_is_pinned(source->path))
        return EBUSY;
    int refusal = check_leaving_place(source);
    if (!refusal)
        refusal = check_departure(source->path, &source->facts);
    if (!refusal && S_ISDIR(entry_type(source)) && has_rules_inside_folders())
        refusal = disk_walk(source->path, true, check_departing_below, NULL);
    return refusal;
}

/* A checked file's new content is compared with its old when it arrives. */
static int check_replaced(struct entry *replaced)
{
    const int refusal = check_leaving_place(replaced);
    if (refusal)
        return refusal;
    if (access_is_readonly(replaced->path, entry_type(replaced)))
        return EROFS;
    return guard_change(replaced->path, &replaced->facts);
}

int permit_move(struct entry *source, const char *path, struct entry *replaced)
{
    int refusal = check_source(source);
    if (!refusal && replaced)
        refusal = check_replaced(replaced);
    const struct arrival arrival = {.path = path,
                                    .type = entry_type(source),
                                    .source = source->path,
                                    .has_other_names = source->facts.stat.st_nlink > 1};
    return refusal ? refusal : admit(&arrival);
}
