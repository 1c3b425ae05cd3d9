#include "review/journal/plan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "common/json.h"
#include "common/text.h"
#include "model/share_rules.h"
#include "review/journal/entry.h"
#include "review/journal/failure.h"

#define AUTO_PLANNER __attribute__((cleanup(planner_free)))

/* The objects serve as sets of paths. */
struct planner {
    int repo;
    mode_t allowed; /* what the umask leaves */
    struct journal_record *record;
    json_t *edited, *removed;
    json_t *needed, *pruned; /* folders */
};

static struct planner planner_new(int repo, struct journal_record *record)
{
    const mode_t mask = umask(0);
    umask(mask);
    return (struct planner){.repo = repo,
                            .allowed = 0777 & ~mask,
                            .record = record,
                            .edited = json_object(),
                            .removed = json_object(),
                            .needed = json_object(),
                            .pruned = json_object()};
}

static void planner_free(struct planner *planner)
{
    json_decref(planner->edited);
    json_decref(planner->removed);
    json_decref(planner->needed);
    json_decref(planner->pruned);
}

/* Gives false if the set had it already. */
static bool put(json_t *set, const char *path)
{
    if (json_object_get(set, path))
        return false;
    json_object_set_new_nocheck(set, path, json_true());
    return true;
}

/* Some file systems take each of these for ".git". */
static bool is_git(const char *name, size_t length)
{
    while (length && (name[length - 1] == '.' || name[length - 1] == ' '))
        length--;
    return (length == 4 && strncasecmp(name, ".git", length) == 0) ||
           (length == 5 && strncasecmp(name, "git~1", length) == 0);
}

static int check_path(const char *path, struct error *error)
{
    if (text_starts(path, SHARE_STAGING_PREFIX))
        return journal_fail(error, path, "has a name that yard uses itself");
    for (const char *name = path;; name++) {
        const size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return journal_fail(error, path, "is not a plain path inside the repo");
        if (is_git(name, length))
            return journal_fail(error, path, "belongs to git, and yard never writes there");
        name += length;
        if (!*name)
            return 0;
    }
}

/* The step removes the folder only if it is empty by then. */
static int prune_folder(struct planner *planner, const char *path, struct error *error)
{
    struct journal_entry found;
    if (json_object_get(planner->needed, path) || !put(planner->pruned, path))
        return 0;
    if (journal_entry_find(planner->repo, path, -1, &found) < 0)
        return journal_fail_errno(error, "read", path);
    if (found.state.kind == JOURNAL_FOLDER)
        journal_record_add(planner->record, path)->before = found.state;
    return 0;
}

static int need_folder(struct planner *planner, const char *path, mode_t mode, struct error *error)
{
    struct journal_entry found;
    if (!put(planner->needed, path))
        return 0;
    if (journal_entry_find(planner->repo, path, -1, &found) < 0)
        return journal_fail_errno(error, "read", path);
    const bool is_removed = json_object_get(planner->removed, path) != NULL;
    if (json_object_get(planner->edited, path) && !is_removed)
        return journal_fail(error, path, "cannot be both a file and a folder");
    if (found.state.kind == JOURNAL_FOLDER)
        return 0;
    if (found.state.kind == JOURNAL_LINK && !is_removed)
        return journal_fail(error, path, "is a symbolic link, and yard never writes through one");
    if (journal_entry_exists(&found) && !is_removed)
        return journal_fail(error, path, "is not a folder");
    journal_record_add(planner->record, path)->after =
        (struct journal_state){.kind = JOURNAL_FOLDER, .mode = mode};
    return 0;
}

static int need_parent(struct planner *planner, const char *path, struct error *error)
{
    return need_folder(planner, path, planner->allowed, error);
}

typedef int folder_visitor(struct planner *planner, const char *path, struct error *error);

static int each_parent(struct planner *planner, const char *path, folder_visitor *visit,
                       struct error *error)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *parent = text_slice(path, (size_t)(slash - path));
        if (visit(planner, parent, error) < 0)
            return -1;
    }
    return 0;
}

/* Adds a step for a file or link, with `before` as it is found. Gives NULL if that differs. */
static struct journal_step *add_file(struct planner *planner, const char *path,
                                     const struct journal_state *before,
                                     const struct journal_state *after, struct error *error)
{
    struct journal_entry found;
    if (check_path(path, error) < 0)
        return NULL;
    if (!put(planner->edited, path)) {
        journal_fail(error, path, "has more than one change");
        return NULL;
    }
    if (journal_entry_find(planner->repo, path, -1, &found) < 0) {
        journal_fail_errno(error, "read", path);
        return NULL;
    }
    /* A folder that is in the way is pruned, or else stops the step. */
    if (found.state.kind == JOURNAL_FOLDER)
        found = (struct journal_entry){0};
    if (!journal_entry_is(&found, before)) {
        const bool is_undo = planner->record->is_undo;
        journal_fail(error, path, is_undo ? "has changed since the apply" : "has just changed");
        return NULL;
    }
    if (after->kind == JOURNAL_ABSENT)
        put(planner->removed, path);
    struct journal_step *step = journal_record_add(planner->record, path);
    step->before = found.state;
    step->after = *after;
    return step;
}

static int need_all_parents(struct planner *planner, struct error *error)
{
    const struct journal_record *record = planner->record;
    for (size_t i = 0; i < record->count; i++) {
        if (record->steps[i].after.kind == JOURNAL_ABSENT)
            continue;
        if (each_parent(planner, record->steps[i].path, need_parent, error) < 0)
            return -1;
    }
    return 0;
}

/* Removals come first and from the bottom up, then all else from the top down. */
static int compare_steps(const void *left, const void *right)
{
    const struct journal_step *a = left;
    const struct journal_step *b = right;
    const bool a_removes = a->after.kind == JOURNAL_ABSENT;
    const bool b_removes = b->after.kind == JOURNAL_ABSENT;
    if (a_removes != b_removes)
        return a_removes ? -1 : 1;
    return a_removes ? strcmp(b->path, a->path) : strcmp(a->path, b->path);
}

static void sort_steps(struct journal_record *record)
{
    if (record->count)
        qsort(record->steps, record->count, sizeof(*record->steps), compare_steps);
}

static struct journal_state state_of(const struct journal_version *version, mode_t allowed)
{
    struct journal_state state = {.kind = version->kind};
    if (version->kind != JOURNAL_ABSENT)
        state.digest = version->digest;
    if (version->kind == JOURNAL_FILE)
        state.mode = version->executable ? allowed | S_IXUSR : allowed & 0666;
    return state;
}

/* Whoever may read the file may also run it. */
static mode_t keep_permissions(mode_t old, bool executable)
{
    if (executable == ((old & S_IXUSR) != 0))
        return old;
    return executable ? old | S_IXUSR | (old & 0044) >> 2 : old & 0666;
}

static int add_edit(struct planner *planner, const struct journal_edit *edit, struct error *error)
{
    const struct journal_state before = state_of(&edit->before, planner->allowed);
    const struct journal_state after = state_of(&edit->after, planner->allowed);
    struct journal_step *step = add_file(planner, edit->path, &before, &after, error);
    if (!step)
        return -1;
    if (after.kind != JOURNAL_ABSENT)
        step->source = text_copy(edit->source);
    if (before.kind == JOURNAL_FILE && after.kind == JOURNAL_FILE)
        step->after.mode = keep_permissions(step->before.mode, edit->after.executable);
    return 0;
}

static int prune_for(struct planner *planner, const struct journal_edit *edit, struct error *error)
{
    if (edit->after.kind == JOURNAL_ABSENT)
        return each_parent(planner, edit->path, prune_folder, error);
    return edit->before.kind == JOURNAL_ABSENT ? prune_folder(planner, edit->path, error) : 0;
}

int journal_plan_apply(int repo, const struct journal_edit *edits, size_t count,
                       struct journal_record *record, struct error *error)
{
    AUTO_PLANNER struct planner planner = planner_new(repo, record);
    for (size_t i = 0; i < count; i++)
        if (add_edit(&planner, &edits[i], error) < 0)
            return -1;
    if (need_all_parents(&planner, error) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (prune_for(&planner, &edits[i], error) < 0)
            return -1;
    sort_steps(record);
    return 0;
}

/* There is nothing to take back where the user has done so already. */
static int reverse_file(struct planner *planner, const struct journal_step *applied,
                        const char *source, struct error *error)
{
    struct journal_entry found;
    if (journal_entry_find(planner->repo, applied->path, -1, &found) < 0)
        return journal_fail_errno(error, "read", applied->path);
    if (journal_entry_is(&found, &applied->before))
        return 0;
    struct journal_step *step =
        add_file(planner, applied->path, &applied->after, &applied->before, error);
    if (!step)
        return -1;
    step->source = text_copy(source);
    return 0;
}

int journal_plan_undo(int repo, const struct journal_record *applied, const char *saved,
                      struct journal_record *record, struct error *error)
{
    AUTO_PLANNER struct planner planner = planner_new(repo, record);
    const struct journal_step *steps = applied->steps;
    for (size_t i = 0; i < applied->count; i++) {
        AUTO_FREE char *source = text_format("%s/%zu", saved, i);
        if (!journal_step_is_folder(&steps[i]) &&
            reverse_file(&planner, &steps[i], source, error) < 0)
            return -1;
    }
    for (size_t i = 0; i < applied->count; i++)
        if (steps[i].before.kind == JOURNAL_FOLDER &&
            need_folder(&planner, steps[i].path, steps[i].before.mode, error) < 0)
            return -1;
    if (need_all_parents(&planner, error) < 0)
        return -1;
    for (size_t i = 0; i < applied->count; i++)
        if (steps[i].after.kind == JOURNAL_FOLDER &&
            prune_folder(&planner, steps[i].path, error) < 0)
            return -1;
    sort_steps(record);
    return 0;
}
