#include "config/shares.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config/source.h"
#include "model/path_pattern.h"
#include "store/forbidden_folders.h"
#include "store/home.h"

/* The real path of a folder that a config names. */
static char *locate(const struct plan *plan, const char *location, const struct task *task)
{
    AUTO_FREE char *path = source_locate(plan->project.path, location, task);
    return forbidden_folders_real_path(path);
}

struct wanted_share {
    const char *path;
    bool writable;
    bool is_file;
};

static int add_share(struct share_list *shares, const struct wanted_share *wanted,
                     const struct task *task, struct error *error)
{
    const char *path = wanted->path;
    if (share_list_find(shares, path))
        return error_set(error, ERROR_CONFIG, "%s is shared twice", path);
    if (forbidden_folders_check(path, task, error) < 0)
        return -1;
    json_auto_t *as_text = json_string(path);
    if (!as_text)
        return error_set(error, ERROR_CONFIG, "%s is not valid UTF-8", path);
    share_list_add(shares, path, wanted->writable)->is_file = wanted->is_file;
    return 0;
}

static int add_writable_folder(struct share_list *shares, const char *path, const struct task *task,
                               struct error *error)
{
    return add_share(shares, &(struct wanted_share){.path = path, .writable = true}, task, error);
}

static void pin_parents(struct share *share, const char *relative)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *parent = text_slice(relative, (size_t)(slash - relative));
        text_list_add_once(&share->pinned, parent);
    }
}

/* In every share that shows the path, since the guest could come at it through any of them. */
static void protect(struct share_list *shares, const char *folder, const char *relative)
{
    AUTO_FREE char *path = path_absolute(folder, relative);
    for (size_t i = 0; i < shares->count; i++) {
        struct share *share = &shares->items[i];
        const char *inside = path_below(share->path, path);
        if (path_below(path, share->path)) {
            share->writable = false;
        } else if (inside && share->writable) {
            pin_parents(share, inside);
            text_list_add_once(&share->readonly, inside);
        }
    }
}

/* `mode` gets 0 if there is nothing there. `what` begins the message. */
static int inspect(const char *folder, const char *relative, const char *what, mode_t *mode,
                   struct error *error)
{
    struct stat facts = {0};
    AUTO_CLOSE int fd = file_open_beneath(folder, relative, SYSTEM_PATH_ONLY);
    const bool found = fd >= 0 && fstat(fd, &facts) == 0;
    *mode = facts.st_mode;
    if (found || errno == ENOENT)
        return 0;
    return error_set(error, ERROR_CONFIG, "%s: %s/%s: %s", what, folder, relative,
                     errno == ELOOP
                         ? "it is behind a symbolic link, and yard follows none in a shared folder"
                         : strerror(errno));
}

static int check_guest_only(struct plan *plan, struct error *error)
{
    static const char key[] = "share.guestOnly";
    for (size_t i = 0; i < plan->guest_only.count; i++) {
        const char *relative = plan->guest_only.items[i];
        mode_t mode;
        if (text_equal(relative, "."))
            return error_set(
                error, ERROR_CONFIG,
                "%s: list folders inside the project, and not the project's own folder", key);
        if (strchr(relative, '*'))
            text_list_add_format(&plan->notices,
                                 "%s takes no patterns, so %s means a folder of that very name",
                                 key, relative);
        if (inspect(plan->project.path, relative, key, &mode, error) < 0)
            return -1;
        if (mode && !S_ISDIR(mode))
            return error_set(error, ERROR_CONFIG,
                             "%s: %s is a file, and only a folder can be listed here", key,
                             relative);
    }
    return 0;
}

/* Such a pattern would hide nothing. */
static int check_hidden(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->hide.count; i++) {
        const char *inside = path_below(plan->project.path, plan->hide.items[i]);
        if (inside && *inside)
            return error_set(error, ERROR_CONFIG,
                             "share.hide: a leading \"/\" means the top of the project, so write "
                             "/%s in place of %s",
                             inside, plan->hide.items[i]);
    }
    return 0;
}

/* Patterns are for the file server alone. */
static int protect_readonly(struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->readonly.count; i++) {
        const char *relative = plan->readonly.items[i];
        mode_t mode;
        if (path_pattern_is_special(relative))
            continue;
        if (inspect(plan->project.path, relative, "share.readonly", &mode, error) < 0)
            return -1;
        protect(&plan->shares, plan->project.path, relative);
    }
    return 0;
}

/* If the guest could rename the git folder, it could put one with other hooks in its place. */
static void pin_git_folder(struct share_list *shares, const char *git)
{
    for (size_t i = 0; i < shares->count; i++) {
        struct share *share = &shares->items[i];
        const char *inside = path_below(share->path, git);
        if (inside && *inside && share->writable) {
            AUTO_FREE char *below = path_join(inside, "hooks");
            pin_parents(share, below);
        }
    }
}

static int protect_git(struct plan *plan, const char *git_folder, struct error *error)
{
    const char *project = plan->project.path;
    mode_t mode;
    if (inspect(project, ".git", "the repository", &mode, error) < 0)
        return -1;
    if (plan->git != GIT_WRITABLE && plan->hooks == HOOKS_WRITABLE) {
        error_set(error, ERROR_CONFIG, "share.hooks cannot be writable while share.git is %s",
                  git_access_names[plan->git]);
        return error_hint(error, "remove share.hooks, or set `share: {git: writable}`");
    }
    if (S_ISREG(mode) || plan->git == GIT_READONLY)
        protect(&plan->shares, project, ".git");
    if (git_folder && (plan->git == GIT_READONLY || text_list_has(&plan->readonly, ".git")))
        protect(&plan->shares, git_folder, ".");
    if (!git_folder && !S_ISDIR(mode))
        return 0;
    AUTO_FREE char *git = git_folder ? text_copy(git_folder) : path_join(project, ".git");
    if (plan->hooks == HOOKS_READONLY) {
        if (inspect(git, "hooks", "the git hooks", &mode, error) < 0)
            return error_hint(error, "make it a real folder, or set `share: {hooks: writable}`");
        protect(&plan->shares, git, "hooks");
    }
    pin_git_folder(&plan->shares, git);
    return 0;
}

/* A link that a guest can replace must not choose what is shared. */
static int check_links(const struct plan *plan, const char *location, const struct task *task,
                       struct error *error)
{
    AUTO_FREE char *path = source_locate(plan->project.path, location, task);
    for (size_t i = 0; i < plan->shares.count; i++) {
        const struct share *share = &plan->shares.items[i];
        if (share->writable && file_refuse_links(path, share->path, error) < 0)
            return -1;
    }
    return 0;
}

static int add_mount(struct plan *plan, const struct plan_mount *mount, const struct task *task,
                     struct error *error)
{
    AUTO_FREE char *path = locate(plan, mount->location, task);
    struct stat facts;
    if (stat(path, &facts) < 0)
        return error_set(error, ERROR_CONFIG, "mounts: %s is not a folder or a file: %s", path,
                         strerror(errno));
    if (!S_ISDIR(facts.st_mode) && !S_ISREG(facts.st_mode))
        return error_set(error, ERROR_CONFIG,
                         "mounts: %s is not a folder or a plain file; a socket, a pipe or a device "
                         "cannot be shared with a VM",
                         path);
    if (S_ISREG(facts.st_mode) && path_below(home_places()->state, path))
        return error_set(error, ERROR_CONFIG,
                         "%s cannot be shared with a VM: it is a part of yard's state", path);
    const struct wanted_share wanted = {
        .path = path, .writable = mount->writable, .is_file = S_ISREG(facts.st_mode)};
    return add_share(&plan->shares, &wanted, task, error);
}

/* It is made at the first start, if it is missing. */
static int add_worktrees(struct plan *plan, const struct task *task, struct error *error)
{
    AUTO_FREE char *path = locate(plan, plan->worktrees, task);
    struct stat facts;
    if (stat(path, &facts) == 0 && !S_ISDIR(facts.st_mode))
        return error_set(error, ERROR_CONFIG, "worktrees: %s is not a folder", path);
    return add_writable_folder(&plan->shares, path, task, error);
}

static int add_mounts(struct plan *plan, const struct task *task, struct error *error)
{
    for (size_t i = 0; i < plan->mounts.count; i++)
        if (add_mount(plan, &plan->mounts.items[i], task, error) < 0)
            return -1;
    return plan->worktrees ? add_worktrees(plan, task, error) : 0;
}

/* The VM would keep the old file once an editor had replaced it, and have no use for the new. */
static int check_readonly_file(const struct share_list *shares, const char *path,
                               struct error *error)
{
    const struct share *file = share_list_find(shares, path);
    if (!file || !file->is_file)
        return 0;
    for (size_t i = 0; i < shares->count; i++) {
        const struct share *share = &shares->items[i];
        if (!share->writable || !path_below(share->path, path))
            continue;
        error_set(error, ERROR_CONFIG,
                  "mounts: %s cannot be a read-only file, because it is in the writable share %s",
                  path, share->path);
        return error_hint(error, "the VM has it already; to protect a file of the project, list it "
                                 "under share.readonly");
    }
    return 0;
}

/* This needs every share to be there, since one may lie inside another. */
static int guard_mounts(struct plan *plan, const struct task *task, struct error *error)
{
    for (size_t i = 0; i < plan->mounts.count; i++) {
        const struct plan_mount *mount = &plan->mounts.items[i];
        if (check_links(plan, mount->location, task, error) < 0)
            return -1;
        AUTO_FREE char *path = locate(plan, mount->location, task);
        if (!mount->writable && check_readonly_file(&plan->shares, path, error) < 0)
            return -1;
        if (!mount->writable && !path_below(path, plan->project.path))
            protect(&plan->shares, path, ".");
    }
    if (!plan->worktrees)
        return 0;
    if (check_links(plan, plan->worktrees, task, error) < 0)
        return -1;
    AUTO_FREE char *as_written = plan->worktrees;
    plan->worktrees = locate(plan, as_written, task);
    return 0;
}

int shares_plan(struct plan *plan, const char *git_folder, const struct task *task,
                struct error *error)
{
    const char *project = plan->project.path;
    if (add_writable_folder(&plan->shares, project, task, error) < 0)
        return -1;
    if (git_folder && add_writable_folder(&plan->shares, git_folder, task, error) < 0)
        return -1;
    if (add_mounts(plan, task, error) < 0)
        return -1;
    if (guard_mounts(plan, task, error) < 0)
        return -1;
    if (check_guest_only(plan, error) < 0)
        return -1;
    if (check_hidden(plan, error) < 0)
        return -1;
    if (protect_readonly(plan, error) < 0)
        return -1;
    return protect_git(plan, git_folder, error);
}
