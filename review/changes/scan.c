#include "review/changes/scan.h"

#include <errno.h>
#include <string.h>

#include "common/text.h"
#include "common/units.h"
#include "review/changes/guard.h"
#include "review/files/walk.h"
#include "review/git/ignore.h"

/* The changed files are held in memory, so that what is shown is what is written. */
#define FILE_LIMIT (256 * MIB)
#define TOTAL_LIMIT GIB

enum {
    CHANGE_LIMIT = 200000
};

struct scan {
    int tree, repo;
    const struct manifest *baseline;
    bool *is_seen; /* for each entry of the baseline */
    struct change_list *changes;
    size_t bytes_held;
    struct ignore *trees_rules, *repos_rules;
    size_t ignored_depth; /* how many of the entered folders are ignored, or in an ignored one */
};

static void enter(struct scan *scan, const char *path, bool is_ignored)
{
    if (*path && !checkout_begins_at(scan->repo, path)) {
        scan->trees_rules = ignore_enter(scan->trees_rules, scan->tree, path);
        scan->repos_rules = ignore_enter(scan->repos_rules, scan->repo, path);
    } else {
        AUTO_CHECKOUT struct checkout checkout = checkout_open(scan->repo, path);
        scan->trees_rules = ignore_enter_checkout(scan->trees_rules, scan->tree, path, &checkout);
        scan->repos_rules = ignore_enter_checkout(scan->repos_rules, scan->repo, path, &checkout);
    }
    scan->ignored_depth += is_ignored;
}

static void leave(void *context)
{
    struct scan *scan = context;
    scan->trees_rules = ignore_leave(scan->trees_rules);
    scan->repos_rules = ignore_leave(scan->repos_rules);
    if (scan->ignored_depth)
        scan->ignored_depth--;
}

static bool is_ignored(const struct scan *scan, const struct walk_entry *entry)
{
    const bool is_folder = S_ISDIR(entry->facts.st_mode);
    return scan->ignored_depth || ignore_covers(scan->trees_rules, entry->path, is_folder) ||
           ignore_covers(scan->repos_rules, entry->path, is_folder);
}

static void note_seen(const struct scan *scan, const struct manifest_entry *base)
{
    if (base)
        scan->is_seen[base - scan->baseline->entries] = true;
}

static void refuse(const struct scan *scan, const char *path, const char *reason)
{
    const struct manifest_entry *base = manifest_find(scan->baseline, path);
    struct change *change = change_list_add(scan->changes, path, base);
    change->theirs.kind = CONTENT_SPECIAL;
    change->refused = text_copy(reason);
    note_seen(scan, base);
}

/* What it holds is unknown, and so must not count as removed. */
static void refuse_folder(void *context, const char *path, const char *cause)
{
    const struct scan *scan = context;
    AUTO_FREE char *reason = text_format("the folder cannot be listed: %s", cause);
    refuse(scan, path, reason);
    size_t first;
    const size_t count = manifest_below(scan->baseline, path, &first);
    memset(scan->is_seen + first, true, count);
}

/* Gives the reason why the content cannot be taken, or NULL. Caller frees. */
static char *read_content(const struct scan *scan, const char *path, const struct content *base,
                          struct content *content)
{
    AUTO_CLOSE int fd = content_open(scan->tree, path, content);
    if (fd < 0)
        return errno == ENOENT ? NULL : text_format("it cannot be read: %s", strerror(errno));
    if (!content_is_present(content))
        return text_copy("it is neither a file nor a link");
    if (content->kind == CONTENT_LINK)
        return NULL;
    const bool is_large = content->size > FILE_LIMIT;
    if (!is_large && scan->bytes_held + content->size <= TOTAL_LIMIT)
        return content_load(fd, content) < 0 ? text_format("it cannot be read: %s", strerror(errno))
                                             : NULL;
    if (content->size == base->size && content_stream(fd, -1, content) == 0 &&
        content_equal(content, base))
        return NULL;
    if (is_large)
        return text_format("it is larger than %s", units_size(FILE_LIMIT).text);
    return text_format("one apply takes at most %s; apply the others first",
                       units_size(TOTAL_LIMIT).text);
}

static void compare(struct scan *scan, const char *path, const struct manifest_entry *base)
{
    const struct content before = manifest_content(base);
    AUTO_CONTENT struct content content = {0};
    AUTO_FREE char *problem = read_content(scan, path, &before, &content);
    if (problem) {
        refuse(scan, path, problem);
        return;
    }
    if (content.kind == CONTENT_NONE)
        return;
    note_seen(scan, base);
    if (content_equal(&content, &before))
        return;
    change_list_add(scan->changes, path, base)->theirs = content;
    scan->bytes_held += content.size;
    content.data = NULL;
}

/* A guest can set a file's other times, but not the time of its last change. */
static bool is_untouched(const struct manifest_entry *base, const struct stat *facts)
{
    return base && base->changed && base->changed == content_change_time(facts) &&
           base->inode == facts->st_ino && base->size == (size_t)facts->st_size;
}

static enum walk_step visit_folder(struct scan *scan, const struct walk_entry *entry)
{
    const bool ignored = is_ignored(scan, entry);
    size_t first;
    const bool has_baseline = manifest_below(scan->baseline, entry->path, &first) > 0;
    if (ignored && !has_baseline)
        return WALK_NEXT;
    if (guard_is_git_name(entry->name) && !has_baseline) {
        refuse(scan, entry->path, "it belongs to git");
        return WALK_NEXT;
    }
    enter(scan, entry->path, ignored);
    return WALK_ENTER;
}

static enum walk_step visit(void *context, const struct walk_entry *entry, struct error *error)
{
    struct scan *scan = context;
    if (scan->changes->count > CHANGE_LIMIT) {
        error_record(error, ERROR_FAILED, "more than %d files have changed", CHANGE_LIMIT);
        return error_hint(error, "Name the folders that are generated in .gitignore.");
    }
    const struct manifest_entry *base = manifest_find(scan->baseline, entry->path);
    const mode_t type = entry->facts.st_mode;
    if (text_equal(entry->path, ".git") || (base && base->kind == MANIFEST_GIT))
        return WALK_NEXT;
    if (S_ISDIR(type))
        return visit_folder(scan, entry);
    if (!base && is_ignored(scan, entry))
        return WALK_NEXT;
    if (!S_ISREG(type) && !S_ISLNK(type))
        refuse(scan, entry->path, "it is neither a file nor a link");
    else if (is_untouched(base, &entry->facts))
        note_seen(scan, base);
    else
        compare(scan, entry->path, base);
    return WALK_NEXT;
}

int scan_tree(int tree, int repo, const struct manifest *baseline, struct change_list *changes,
              struct error *error)
{
    AUTO_FREE bool *is_seen = memory_new(baseline->count + 1);
    struct scan scan = {
        .tree = tree, .repo = repo, .baseline = baseline, .is_seen = is_seen, .changes = changes};
    const struct walk_visitor visitor = {visit, leave, refuse_folder, &scan};
    enter(&scan, "", false);
    const int result = walk_folder(tree, "", &visitor, error);
    while (scan.trees_rules)
        leave(&scan);
    if (result < 0)
        return -1;
    for (size_t i = 0; i < baseline->count; i++)
        if (!is_seen[i] && baseline->entries[i].kind != MANIFEST_GIT)
            change_list_add(changes, baseline->entries[i].path, &baseline->entries[i]);
    change_list_sort(changes);
    return 0;
}
