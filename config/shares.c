#include "config/shares.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "config/source.h"
#include "store/home.h"

static char *real_or_same(const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        return real;
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real_parent = real_or_same(parent);
    return path_join(real_parent, path_name(path));
}

int shares_check(const char *path, const struct task *task, struct error *error)
{
    AUTO_FREE char *home = places_home(task);
    AUTO_FREE char *cache = places_cache(task);
    /* It is often a link into a repository of dotfiles. */
    AUTO_FREE char *settings = path_join(home_places()->config, "config.yaml");
    const struct {
        const char *path, *what;
        bool inside_too;
    } guarded[] = {
        {home, "your home folder", false},
        {home_places()->state, "yard's state", false},
        {home_places()->run, "yard's sockets", true},
        {home_projects(), "yard's records", true},
        {home_runs(), "yard's records", true},
        {home_places()->config, "yard's config", false},
        {settings, "your config.yaml", false},
        {cache, "yard's cache", true},
    };
    for (size_t i = 0; i < COUNT_OF(guarded); i++) {
        AUTO_FREE char *real = real_or_same(guarded[i].path);
        if (path_below(path, real) || path_below(path, guarded[i].path) ||
            (guarded[i].inside_too && path_below(real, path)))
            return error_set(error, ERROR_CONFIG, "%s cannot be shared with a VM: it holds %s",
                             path, guarded[i].what);
    }
    static const char *const vital[] = {"/etc",          "/usr/bin",  "/usr/lib",    "/usr/share",
                                        "/var/lib/yard", "/run/yard", GUEST_RUNTIME, GUEST_HOME,
                                        "/proc",         "/sys",      "/dev"};
    for (size_t i = 0; i < COUNT_OF(vital); i++)
        if (path_below(path, vital[i]))
            return error_set(error, ERROR_CONFIG,
                             "%s cannot be shared with a VM: it would cover the guest's %s", path,
                             vital[i]);
    return 0;
}

static char *locate(const char *project, const char *location, const struct task *task)
{
    AUTO_FREE char *path = source_locate(project, location, task);
    return real_or_same(path);
}

static json_t *add_share(json_t *shares, const char *path, bool writable, const struct task *task,
                         struct error *error)
{
    size_t position = 0;
    while (position < json_array_size(shares) &&
           strcmp(json_text(json_array_get(shares, position), "path"), path) < 0)
        position++;
    if (text_equal(json_text(json_array_get(shares, position), "path"), path)) {
        error_set(error, ERROR_CONFIG, "%s is shared twice", path);
        return NULL;
    }
    if (shares_check(path, task, error) < 0)
        return NULL;
    json_t *share =
        json_pack("{ss sb s[] s[]}", "path", path, "writable", writable, "pinned", "readonly");
    if (json_array_insert_new(shares, position, share) < 0)
        error_set(error, ERROR_CONFIG, "%s is not valid UTF-8", path);
    return share;
}

static void add_once(json_t *list, const char *text)
{
    if (!json_has_text(list, text))
        json_array_append_new(list, json_string(text));
}

static void pin_parents(json_t *share, const char *relative)
{
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *parent = text_slice(relative, (size_t)(slash - relative));
        add_once(json_at(share, "pinned"), parent);
    }
}

/* In every share that shows the path, since the guest could come at it through any of them. */
static void protect(json_t *shares, const char *folder, const char *relative)
{
    AUTO_FREE char *path = path_absolute(folder, relative);
    size_t index;
    json_t *share;
    json_array_foreach (shares, index, share) {
        const char *inside = path_below(json_text(share, "path"), path);
        if (path_below(path, json_text(share, "path"))) {
            json_object_set_new(share, "writable", json_false());
        } else if (inside && json_flag(share, "writable")) {
            pin_parents(share, inside);
            add_once(json_at(share, "readonly"), inside);
        }
    }
}

/* Gives the mode, 0 if there is nothing there, or -1. */
static int inspect(const char *folder, const char *relative, const char *key, struct error *error)
{
    struct stat facts;
    AUTO_CLOSE int fd = file_open_beneath(folder, relative, SYSTEM_PATH_ONLY);
    if (fd >= 0 && fstat(fd, &facts) == 0)
        return (int)facts.st_mode;
    if (errno == ENOENT)
        return 0;
    return error_set(error, ERROR_CONFIG, "%s: %s/%s: %s", key, folder, relative,
                     errno == ELOOP
                         ? "it is behind a symbolic link, and yard follows none in a shared folder"
                         : strerror(errno));
}

static int check_folders(const json_t *plan, const char *key, struct error *error)
{
    const json_t *list = json_at(plan, key);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *relative = json_text_item(list, i);
        const int mode = text_equal(relative, ".git")
                             ? 0
                             : inspect(json_text(plan, "project.path"), relative, key, error);
        if (mode < 0)
            return -1;
        if (mode && !S_ISDIR((unsigned)mode)) {
            error_set(error, ERROR_CONFIG, "%s: %s is a file, and only a folder can be held so",
                      key, relative);
            return error_hint(error, "a file loses its protection when an editor replaces it; move "
                                     "it into a folder and list that");
        }
    }
    return 0;
}

static int protect_git(json_t *plan, const char *git_folder, struct error *error)
{
    json_t *shares = json_at(plan, "shares");
    const char *project = json_text(plan, "project.path");
    const bool guard_hooks = !text_equal(json_text(plan, "share.hooks"), "writable");
    const int mode = inspect(project, ".git", "the repository", error);
    if (mode < 0)
        return -1;
    if (S_ISREG((unsigned)mode))
        protect(shares, project, ".git");
    if (git_folder && json_has_text(json_at(plan, "share.readonly"), ".git"))
        protect(shares, git_folder, ".");
    if (!git_folder && !S_ISDIR((unsigned)mode))
        return 0;
    AUTO_FREE char *git = git_folder ? text_copy(git_folder) : path_join(project, ".git");
    if (guard_hooks && inspect(git, "hooks", "the git hooks", error) < 0)
        return error_hint(error, "make it a real folder, or set `share: {hooks: writable}`");
    if (guard_hooks)
        protect(shares, git, "hooks");
    size_t index;
    json_t *share;
    json_array_foreach (shares, index, share) {
        const char *inside = path_below(json_text(share, "path"), git);
        if (inside && *inside && json_flag(share, "writable")) {
            AUTO_FREE char *below = path_join(inside, "hooks");
            pin_parents(share, below);
        }
    }
    return 0;
}

/* A link that a guest can replace must not choose what is shared. */
static int check_links(const json_t *plan, const char *location, const struct task *task,
                       struct error *error)
{
    AUTO_FREE char *path = source_locate(json_text(plan, "project.path"), location, task);
    size_t index;
    json_t *share;
    json_array_foreach (json_at(plan, "shares"), index, share)
        if (json_flag(share, "writable") &&
            file_refuse_links(path, json_text(share, "path"), error) < 0)
            return -1;
    return 0;
}

static int add_mounts(json_t *plan, const struct task *task, struct error *error)
{
    const char *project = json_text(plan, "project.path"),
               *worktrees = json_text(plan, "worktrees");
    json_auto_t *mounts = json_deep_copy(json_at(plan, "mounts"));
    if (*worktrees)
        json_array_append_new(mounts, json_pack("{ss sb sb}", "location", worktrees, "writable",
                                                true, "optional", true));
    size_t index;
    json_t *mount;
    json_array_foreach (mounts, index, mount) {
        AUTO_FREE char *path = locate(project, json_text(mount, "location"), task);
        struct stat facts = {.st_mode = S_IFDIR};
        if ((stat(path, &facts) < 0 && !json_flag(mount, "optional")) || !S_ISDIR(facts.st_mode))
            return error_set(error, ERROR_CONFIG, "mounts: %s is not a folder", path);
        if (!add_share(json_at(plan, "shares"), path, json_flag(mount, "writable"), task, error))
            return -1;
    }
    json_array_foreach (mounts, index, mount) {
        AUTO_FREE char *path = locate(project, json_text(mount, "location"), task);
        if (check_links(plan, json_text(mount, "location"), task, error) < 0)
            return -1;
        if (!json_flag(mount, "writable") && !path_below(path, project))
            protect(json_at(plan, "shares"), path, ".");
        if (json_flag(mount, "optional"))
            json_object_set_new(plan, "worktrees", json_string(path));
    }
    return 0;
}

int shares_plan(json_t *plan, const char *git_folder, const struct task *task, struct error *error)
{
    const char *project = json_text(plan, "project.path");
    json_t *shares = json_array();
    json_object_set_new(plan, "shares", shares);
    if (!add_share(shares, project, true, task, error) ||
        (git_folder && !add_share(shares, git_folder, true, task, error)) ||
        add_mounts(plan, task, error) < 0 || check_folders(plan, "share.readonly", error) < 0 ||
        check_folders(plan, "share.guestOnly", error) < 0)
        return -1;
    if (json_has_text(json_at(plan, "share.guestOnly"), "."))
        return error_set(error, ERROR_CONFIG,
                         "share.guestOnly: the whole project cannot be kept from the host");
    const json_t *readonly = json_at(plan, "share.readonly");
    for (size_t i = 0; i < json_array_size(readonly); i++)
        protect(shares, project, json_text_item(readonly, i));
    return protect_git(plan, git_folder, error);
}

static int make_beneath(const char *folder, const char *relative, struct error *error)
{
    AUTO_CLOSE int existing = file_open_beneath(folder, relative, SYSTEM_PATH_ONLY);
    if (existing >= 0)
        return 0;
    AUTO_FREE char *parent = path_parent(relative);
    if (errno == ENOENT && !text_equal(relative, ".") && make_beneath(folder, parent, error) < 0)
        return -1;
    struct stat owner;
    AUTO_CLOSE int fd = file_open_beneath(folder, parent, SYSTEM_PATH_ONLY | O_DIRECTORY);
    if (fd < 0 || fstat(fd, &owner) < 0 || mkdirat(fd, path_name(relative), 0777) < 0 ||
        (geteuid() == 0 &&
         fchownat(fd, path_name(relative), owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW) < 0))
        return error_errno(error, "cannot create %s/%s", folder, relative);
    return 0;
}

static int make_all(const char *folder, const json_t *list, struct error *error)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (make_beneath(folder, json_text_item(list, i), error) < 0)
            return -1;
    return 0;
}

int shares_prepare(const json_t *plan, struct error *error)
{
    if (*json_text(plan, "worktrees") &&
        make_beneath("/", json_text(plan, "worktrees") + 1, error) < 0)
        return -1;
    size_t index;
    json_t *share;
    json_array_foreach (json_at(plan, "shares"), index, share)
        if (make_all(json_text(share, "path"), json_at(share, "readonly"), error) < 0)
            return -1;
    return make_all(json_text(plan, "project.path"), json_at(plan, "share.guestOnly"), error);
}
