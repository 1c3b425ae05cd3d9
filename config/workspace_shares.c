#include "config/workspace_shares.h"

#include <stdlib.h>

#include "common/os/path.h"
#include "common/text.h"
#include "store/forbidden_folders.h"
#include "store/project.h"

static bool overlap(const char *path, const char *other)
{
    return other && (path_below(path, other) || path_below(other, path));
}

/* A linked worktree's .git is a read-only file. The copy has a folder of its own there. */
static void open_git_folder(const struct plan *plan, struct share *copy)
{
    if (plan->git == GIT_READONLY || text_list_has(&plan->readonly, ".git"))
        return;
    struct text_list kept = {0};
    for (size_t i = 0; i < copy->readonly.count; i++)
        if (!text_equal(copy->readonly.items[i], ".git"))
            text_list_add(&kept, copy->readonly.items[i]);
    text_list_free(&copy->readonly);
    copy->readonly = kept;
    text_list_add_once(&copy->pinned, ".git");
    if (plan->hooks == HOOKS_READONLY)
        text_list_add_once(&copy->readonly, ".git/hooks");
}

void workspace_shares_seclude(struct plan *plan, const char *git_folder)
{
    const char *repo = plan->project.path;
    struct share_list kept = {0};
    for (size_t i = 0; i < plan->shares.count; i++) {
        const struct share *share = &plan->shares.items[i];
        const char *path = share->path;
        const bool is_checkout = text_equal(path, git_folder) || text_equal(path, plan->worktrees);
        if (text_equal(path, repo)) {
            struct share *copy = share_list_add_copy(&kept, share);
            AUTO_FREE char *tree = project_file(&plan->project, WORKSPACE_TREE);
            copy->source = forbidden_folders_real_path(tree);
            if (text_list_has(&copy->readonly, ".git"))
                open_git_folder(plan, copy);
        } else if (!overlap(path, repo) && !overlap(path, git_folder) &&
                   !overlap(path, plan->worktrees)) {
            share_list_add_copy(&kept, share);
        } else if (!is_checkout) {
            text_list_add_format(&plan->notices,
                                 "a workspace does not get the mount %s, which would show it the "
                                 "real repo",
                                 path);
        }
    }
    share_list_free(&plan->shares);
    plan->shares = kept;
    free(plan->worktrees);
    plan->worktrees = NULL;
}
