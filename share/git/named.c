#include "share/git/named.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "share/git/folders.h"
#include "share/host/disk.h"
#include "share/host/fold.h"
#include "share/host/rules.h"

enum {
    KEPT_COUNT = 32,
    /* A change to the config or the hooks counts at once, and one to an include after this. */
    KEPT_MS = 500,
};

struct names {
    char *checkout, *common_folder;
    int64_t read_at, changed_at;
    struct text_list paths, folded;
};

static struct names project, others[KEPT_COUNT];

static void clear(struct names *names)
{
    free(names->checkout);
    free(names->common_folder);
    text_list_free(&names->paths);
    text_list_free(&names->folded);
    *names = (struct names){0};
}

void git_forget_names(void)
{
    clear(&project);
    for (size_t i = 0; i < KEPT_COUNT; i++)
        clear(&others[i]);
}

static int64_t last_change(const char *common_folder)
{
    static const char *const watched[] = {"config", "hooks"};
    int64_t latest = 0;
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        AUTO_FREE char *path = path_join(common_folder, watched[i]);
        struct stat facts;
        if (stat(path, &facts) == 0 && disk_nanoseconds(facts.st_ctim) > latest)
            latest = disk_nanoseconds(facts.st_ctim);
    }
    return latest;
}

static bool is_fresh(const struct names *names)
{
    return names->checkout && clock_now() - names->read_at < KEPT_MS &&
           names->changed_at == last_change(names->common_folder);
}

/* The guest can make a worktree in any order, so what its settings name is known beforehand. */
static void add_as_in_project(struct git_references *references, const char *checkout)
{
    for (size_t i = 0; i < project.paths.count; i++) {
        const char *inside = path_below(project.checkout, project.paths.items[i]);
        if (!inside || path_below(".git", inside))
            continue;
        AUTO_FREE char *path = path_join(checkout, inside);
        git_references_add_path(references, path);
    }
}

static void read_names(struct names *names, const char *checkout, bool as_worktree)
{
    const struct share_rules *rules = rules_given();
    clear(names);
    names->checkout = text_copy(checkout);
    names->common_folder = git_common_folder(checkout);
    names->read_at = clock_now();
    names->changed_at = last_change(names->common_folder);
    AUTO_GIT_REFERENCES struct git_references references = {0};
    git_references_copy(&references, &rules->git);
    git_references_add_checkout(&references, checkout, rules->home);
    if (as_worktree)
        add_as_in_project(&references, checkout);
    if (names == &project)
        git_references_add_submodules(&references, &rules->git, checkout, rules->home);
    for (size_t i = 0; i < references.absolute.count; i++) {
        const char *path = references.absolute.items[i];
        AUTO_FREE char *folded = fold_path(path);
        text_list_add(&names->paths, path);
        text_list_add(&names->folded, folded);
    }
}

static void refresh_project(void)
{
    if (is_fresh(&project))
        return;
    git_forget_names();
    read_names(&project, rules_given()->project, false);
}

static const struct names *names_of(const char *checkout, bool as_worktree)
{
    static size_t next;
    struct names *names = NULL;
    for (size_t i = 0; i < KEPT_COUNT && !names; i++)
        if (text_equal(others[i].checkout, checkout))
            names = &others[i];
    if (names && is_fresh(names))
        return names;
    if (!names)
        names = &others[next++ % KEPT_COUNT];
    read_names(names, checkout, as_worktree);
    return names;
}

static enum git_naming naming_in(const struct names *names, const char *folded,
                                 enum git_naming so_far)
{
    for (size_t i = 0; i < names->folded.count && so_far != GIT_NAMED; i++) {
        if (path_below(names->folded.items[i], folded))
            so_far = GIT_NAMED;
        else if (path_below(folded, names->folded.items[i]))
            so_far = GIT_ABOVE_NAMED;
    }
    return so_far;
}

enum git_naming git_naming_of(const char *path)
{
    refresh_project();
    AUTO_FREE char *folded = fold_path(path);
    enum git_naming naming = naming_in(&project, folded, GIT_UNNAMED);
    FOR_EACH_CUT (cut, path, folded) {
        AUTO_FREE char *folder = cut_folder(&cut);
        if (!rules_share_of(folder) || text_equal(folder, project.checkout))
            continue;
        const mode_t type = disk_type(folder, ".git");
        const bool is_bare =
            !type && !git_is_dot_git(folder) && disk_type(folder, "HEAD") && git_is_folder(folder);
        if (type || is_bare)
            naming = naming_in(names_of(folder, S_ISREG(type)), folded, naming);
    }
    return naming;
}

bool git_would_name_in(const char *folder, bool as_worktree)
{
    refresh_project();
    if (text_equal(folder, project.checkout))
        return false;
    struct names names = {0};
    read_names(&names, folder, as_worktree);
    bool has_one = false;
    for (size_t i = 0; i < names.paths.count; i++)
        has_one |= path_below(folder, names.paths.items[i]) && file_exists(names.paths.items[i]);
    clear(&names);
    return has_one;
}
