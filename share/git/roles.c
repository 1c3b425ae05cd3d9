#include "share/git/roles.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/os/path.h"
#include "common/text.h"
#include "share/git/folders.h"
#include "share/host/fold.h"

struct row {
    const char *pattern; /* folded, from the top of a git folder; a star takes slashes too */
    enum git_role role;
    git_check *check;
};

/* The first row that fits decides. */
static const struct row rows[] = {
    {"config.lock", GIT_DRAFT, NULL},
    {"config", GIT_CHECKED, git_check_config},
    {"config.worktree.lock", GIT_DRAFT, NULL},
    {"config.worktree", GIT_CHECKED, git_check_config},
    {"commondir", GIT_CHECKED, git_check_commondir},
    /* `git init` copies these, and git runs none of them. */
    {"hooks/*.sample", GIT_DATA, NULL},
    {"hooks/*", GIT_FIXED, NULL},
    /* Two old ways to define a remote. */
    {"remotes/*", GIT_FIXED, NULL},
    {"branches/*", GIT_FIXED, NULL},
    /* A fetch runs git in each repository that is listed here. */
    {"objects/info/alternates", GIT_FIXED, NULL},
    {"index.lock", GIT_DRAFT, NULL},
    {"index", GIT_CHECKED, git_check_index},
    {"sharedindex_*", GIT_DRAFT, NULL},
    {"sharedindex.*", GIT_CHECKED, git_check_index},
    {"merge_rr.lock", GIT_DRAFT, NULL},
    {"merge_rr", GIT_CHECKED, git_check_rerere},
    {"rr-cache/*", GIT_FIXED, NULL},
    {"rebase-merge/git-rebase-todo.lock", GIT_DRAFT, NULL},
    {"rebase-merge/git-rebase-todo", GIT_CHECKED, git_check_todo},
    {"rebase-merge/strategy", GIT_CHECKED, git_check_strategy},
    {"rebase-apply/strategy", GIT_CHECKED, git_check_strategy},
    {"rebase-apply/apply-opt", GIT_CHECKED, git_check_apply_options},
    {"sequencer/todo.lock", GIT_DRAFT, NULL},
    {"sequencer/todo", GIT_CHECKED, git_check_todo},
    {"sequencer/opts.lock", GIT_DRAFT, NULL},
    {"sequencer/opts", GIT_CHECKED, git_check_sequencer_options},
};

static const struct row *find_row(const char *inside)
{
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (*row->pattern == *inside && fnmatch(row->pattern, inside, 0) == 0)
            return row;
    return NULL;
}

struct git_file git_file_at(const char *path, mode_t type)
{
    AUTO_FREE char *folded = fold_path(path);
    /* One git folder may lie in another, so each folder above has its say. */
    FOR_EACH_CUT (cut, path, folded) {
        const struct row *row = find_row(cut.folded_rest);
        if (!row || row->role == GIT_DATA || (S_ISDIR(type) && row->role != GIT_FIXED))
            continue;
        char *folder = cut_folder(&cut);
        if (git_is_folder(folder))
            return (struct git_file){row->role, row->check, folder};
        free(folder);
    }
    if (!S_ISDIR(type) && text_equal(path_name(folded), ".git"))
        return (struct git_file){GIT_CHECKED, git_check_pointer, path_parent(path)};
    return (struct git_file){.role = GIT_DATA};
}

void git_file_free(struct git_file *file)
{
    free(file->folder);
    file->folder = NULL;
}
