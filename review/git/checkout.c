#include "review/git/checkout.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/system.h"
#include "common/text.h"
#include "common/units.h"
#include "review/files/content.h"
#include "review/files/walk.h"

bool checkout_begins_at(int root, const char *path)
{
    AUTO_FREE char *git = walk_join(path, ".git");
    AUTO_CLOSE int fd = system_open_beneath(root, git, O_PATH | O_NOFOLLOW);
    return fd >= 0;
}

static int open_folder(int from, const char *path)
{
    return openat(from, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool is_same_file(int fd, int from, const char *path)
{
    struct stat one, other;
    return fstat(fd, &one) == 0 && fstatat(from, path, &other, 0) == 0 &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

/* What follows `prefix` in a file of one line, or NULL. Caller frees. */
static char *read_pointer(int folder, const char *name, const char *prefix)
{
    AUTO_CONTENT struct content file = {0};
    if (content_read_file(folder, name, PATH_MAX, &file) < 0 || !text_starts(file.data, prefix))
        return NULL;
    return text_copy(text_trim(file.data + strlen(prefix)));
}

static void read_settings(struct checkout *checkout)
{
    AUTO_CONTENT struct content file = {0};
    if (content_read_file(checkout->common, "config", MIB, &file) == 0)
        git_settings_parse(file.data, file.size, &checkout->settings);
}

/* A linked worktree's own folder is worktrees/NAME in the common one, and names its .git file. */
static bool follow_to_worktree(struct checkout *checkout, int top)
{
    AUTO_FREE char *back = read_pointer(checkout->own, "gitdir", "");
    if (!back || !text_ends(back, "/.git"))
        return false;
    back[strlen(back) - strlen(".git")] = '\0';
    AUTO_CLOSE int parent = open_folder(checkout->own, "..");
    if (!is_same_file(top, checkout->own, back) || !is_same_file(parent, parent, "../worktrees"))
        return false;
    checkout->common = open_folder(parent, "..");
    read_settings(checkout);
    return true;
}

/* A submodule's settings name its checkout. */
static bool follow_to_submodule(struct checkout *checkout, int top)
{
    checkout->common = open_folder(checkout->own, ".");
    read_settings(checkout);
    const char *back = git_settings_find(&checkout->settings, "core.worktree");
    return back && is_same_file(top, checkout->own, back);
}

static struct checkout open_top(int root, const char *path)
{
    struct checkout checkout = {.own = -1, .common = -1};
    AUTO_CLOSE int top = system_open_beneath(root, *path ? path : ".", O_PATH | O_DIRECTORY);
    checkout.own = system_open_beneath(top, ".git", O_PATH | O_DIRECTORY);
    if (checkout.own >= 0) {
        checkout.common = open_folder(checkout.own, ".");
        read_settings(&checkout);
        return checkout;
    }
    AUTO_FREE char *target = read_pointer(top, ".git", "gitdir: ");
    if (target)
        checkout.own = open_folder(top, target);
    if (follow_to_worktree(&checkout, top) || follow_to_submodule(&checkout, top))
        return checkout;
    checkout_free(&checkout);
    checkout.problem = "it leads to no git folder that names this checkout as its own";
    return checkout;
}

/* The nearest folder above the absolute path that holds a .git, or NULL. Caller frees. */
static char *find_outer_top(const char *path)
{
    AUTO_FREE char *folder = text_copy(path);
    for (char *slash; (slash = strrchr(folder, '/')) && slash != folder;) {
        *slash = '\0';
        AUTO_CLOSE int fd = open_folder(AT_FDCWD, folder);
        if (checkout_begins_at(fd, ""))
            return text_copy(folder);
    }
    return NULL;
}

/* A repository of dotfiles in the home often ignores everything, and has no say in a project. */
static struct checkout open_outer(int root)
{
    AUTO_FREE char *by_descriptor = system_path_of(root);
    AUTO_FREE char *path = realpath(by_descriptor, NULL);
    AUTO_FREE char *top = path ? find_outer_top(path) : NULL;
    if (!top)
        return (struct checkout){.own = -1, .common = -1};
    AUTO_CLOSE int fd = open_folder(AT_FDCWD, top);
    struct checkout checkout = open_top(fd, "");
    checkout_read_index(&checkout);
    const char *below = path + strlen(top) + 1;
    if (!checkout_tracks(&checkout, below)) {
        checkout_free(&checkout);
        return checkout;
    }
    checkout.outer_top = text_copy(top);
    checkout.lead = text_format("%s/", below);
    return checkout;
}

struct checkout checkout_open(int root, const char *path)
{
    if (checkout_begins_at(root, path))
        return open_top(root, path);
    return *path ? (struct checkout){.own = -1, .common = -1} : open_outer(root);
}

void checkout_read_index(struct checkout *checkout)
{
    if (checkout->own < 0 || checkout->index)
        return;
    AUTO_CONTENT struct content file = {0};
    AUTO_CLOSE int fd = content_open(checkout->own, "index", &file);
    if (fd < 0 && errno == ENOENT)
        return;
    AUTO_FREE char *path = system_path_of(fd);
    if (file.kind != CONTENT_FILE || file.size > GIB || git_index_open(&checkout->index, path) < 0)
        checkout->problem = "its index is damaged, split, sparse or of a format that is too new";
}

bool checkout_tracks(const struct checkout *checkout, const char *path)
{
    if (!checkout->index)
        return false;
    AUTO_FREE char *file = text_format("%s%s", checkout->lead ?: "", path);
    AUTO_FREE char *folder = text_format("%s/", file);
    size_t position;
    return git_index_find(&position, checkout->index, file) == 0 ||
           git_index_find_prefix(&position, checkout->index, folder) == 0;
}

char *checkout_setting(const struct checkout *checkout, const char *key)
{
    const char *own = git_settings_find(&checkout->settings, key);
    if (own)
        return text_copy(own);
    git_config *users = NULL;
    git_buf value = {0};
    char *found = NULL;
    if (git_config_open_default(&users) == 0 && git_config_get_string_buf(&value, users, key) == 0)
        found = text_copy(value.ptr);
    git_buf_dispose(&value);
    git_config_free(users);
    return found;
}

void checkout_free(struct checkout *checkout)
{
    memory_close_at(&checkout->own);
    memory_close_at(&checkout->common);
    git_settings_free(&checkout->settings);
    git_index_free(checkout->index);
    free(checkout->outer_top);
    free(checkout->lead);
    *checkout = (struct checkout){.own = -1, .common = -1};
}
