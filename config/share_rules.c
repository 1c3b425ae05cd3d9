#include "config/share_rules.h"

#include <string.h>
#include <sys/param.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"

enum {
    WATCH_LIMIT = 32768
};

/* The git that the user runs next may have other variables, so the usual places always count. */
static void add_users_config(struct share_rules *rules, const struct task *task)
{
    static const struct {
        const char *variable, *below;
    } places[] = {
        {"GIT_CONFIG_SYSTEM", ""},
        {"GIT_CONFIG_GLOBAL", ""},
        {"XDG_CONFIG_HOME", "git/config"},
    };
    static const char *const usual[] = {"/etc/gitconfig", ".gitconfig", ".config/git/config"};
    for (size_t i = 0; i < COUNT_OF(usual); i++) {
        AUTO_FREE char *path = path_absolute(rules->home, usual[i]);
        git_references_add_config(&rules->git, path, rules->home);
    }
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *value = task_getenv(task, places[i].variable);
        AUTO_FREE char *path = value && *value == '/' ? path_join(value, places[i].below) : NULL;
        if (path)
            git_references_add_config(&rules->git, path, rules->home);
    }
}

/*
 * The server reads a checkout's settings itself, and follows their changes. This adds what it
 * cannot see: a repository above a share, and included files outside the shares.
 */
static void add_repositories_over(struct share_rules *rules, const char *shared)
{
    AUTO_FREE char *folder = text_copy(shared);
    for (char *slash = folder + strlen(folder); slash > folder; slash = strrchr(folder, '/')) {
        *slash = '\0';
        AUTO_FREE char *dot_git = path_join(folder, ".git");
        if (file_exists(dot_git))
            git_references_add_anchored(&rules->git, &rules->git, folder, rules->home);
    }
}

void config_share_rules(const struct plan *plan, const struct task *task, struct share_rules *rules)
{
    *rules = (struct share_rules){
        .project = text_copy(plan->project.path),
        .worktrees = text_copy(plan->worktrees ? plan->worktrees : ""),
        .home = places_home(task),
        .guards_git = plan->git != GIT_WRITABLE && !plan->overlay,
        /* A quarter of the user's, so that editors and other projects have theirs. */
        .watch_limit = MIN(system_changes_limit() / 4, WATCH_LIMIT),
    };
    share_list_copy(&rules->shares, &plan->shares);
    text_list_add_all(&rules->hide, &plan->hide);
    /* The guest then writes only to a layer of its own. */
    if (plan->overlay)
        return;
    text_list_add_all(&rules->readonly, &plan->readonly);
    text_list_add_all(&rules->guest_only, &plan->guest_only);
    if (!rules->guards_git)
        return;
    add_users_config(rules, task);
    for (size_t i = 0; i < plan->shares.count; i++)
        if (plan->shares.items[i].writable)
            add_repositories_over(rules, plan->shares.items[i].path);
}
