/*
 * Every source is first cloned as a detached mount, because the new root is put together on top
 * of /tmp, where sources may lie. Paths in shares are opened without following links, since a
 * guest may have planted them.
 */
#include "backends/libvirt/jail/root.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/jail/users.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"

#define STAGE "/tmp"

struct detached_mount {
    int tree;
    char *target;
};

struct detached_mounts {
    struct detached_mount *items;
    size_t count;
};

static int clone_tree(int fd, bool writable)
{
    struct mount_attr readonly = {.attr_set = MOUNT_ATTR_RDONLY};
    AUTO_CLOSE int tree =
        open_tree(fd, "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    if (tree < 0)
        return -1;
    if (!writable &&
        mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &readonly, sizeof(readonly)) < 0)
        return -1;
    return memory_take_fd(&tree);
}

/* Owns `source`. */
static int add(struct detached_mounts *mounts, int source, const char *target, bool writable)
{
    AUTO_CLOSE int fd = source;
    const int tree = fd < 0 ? -1 : clone_tree(fd, writable);
    if (tree < 0)
        return -1;
    mounts->items = memory_resize(mounts->items, mounts->count + 1, sizeof(*mounts->items));
    mounts->items[mounts->count++] = (struct detached_mount){tree, text_format(STAGE "%s", target)};
    return 0;
}

static int add_path(struct detached_mounts *mounts, const char *path, bool writable)
{
    return add(mounts, open(path, O_PATH | O_CLOEXEC), path, writable);
}

static int add_mount(struct detached_mounts *mounts, const json_t *item, struct error *error)
{
    const char *path = json_text(item, "path");
    const bool plain = json_flag(item, "plain_file");
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC | (plain ? O_NOFOLLOW : 0));
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot mount %s", path);
    if (plain && !S_ISREG(facts.st_mode))
        return error_fail(error, "cannot mount %s, which is not a plain file", path);
    if (add(mounts, memory_take_fd(&fd), path, json_flag(item, "writable")) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

static int gather_system(struct detached_mounts *mounts, const char *program, struct error *error)
{
    AUTO_FREE char *libraries = path_absolute(program, "../../lib");
    AUTO_FREE char *firmware = path_absolute(program, "../../share/qemu");
    const bool elsewhere = !path_below("/usr", program);
    const char *const paths[] = {
        "/usr",
        "/lib",
        "/lib64",
        "/etc/ld.so.cache",
        "/nix/store",
        "/dev/null",
        "/dev/urandom",
        elsewhere ? program : "",
        elsewhere ? libraries : "",
        elsewhere ? firmware : "",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (add_path(mounts, paths[i], false) < 0 && errno != ENOENT)
            return error_errno(error, "cannot mount %s", paths[i]);
    return add_path(mounts, "/proc", true) < 0 ? error_errno(error, "cannot mount /proc") : 0;
}

/* A share that was approved as a single file must not have become a folder since. */
static int add_share(struct detached_mounts *mounts, const json_t *share, struct error *error)
{
    const char *path = json_text(share, "path");
    const bool is_file = json_flag(share, "file");
    AUTO_FREE char *target = text_format(SPEC_SHARES "%s", path);
    const char *source = json_at(share, "source") ? json_text(share, "source") : path;
    AUTO_CLOSE int fd = file_open_beneath("/", source + 1, O_PATH | (is_file ? 0 : O_DIRECTORY));
    struct stat facts;
    if (fd < 0 || fstat(fd, &facts) < 0)
        return error_errno(error, "cannot share %s", path);
    if (is_file && !S_ISREG(facts.st_mode))
        return error_fail(error, "cannot share %s, which is no longer a plain file", path);
    if (add(mounts, memory_take_fd(&fd), target, json_flag(share, "writable")) < 0)
        return error_errno(error, "cannot share %s", path);
    return 0;
}

static int gather_spec(struct detached_mounts *mounts, const json_t *spec, struct error *error)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_at(spec, "mounts"), index, item)
        if (add_mount(mounts, item, error) < 0)
            return -1;
    json_array_foreach (json_at(spec, "shares"), index, item)
        if (add_share(mounts, item, error) < 0)
            return -1;
    return 0;
}

static int attach(const struct detached_mount *detached, struct error *error)
{
    struct stat facts;
    AUTO_FREE char *parent = path_parent(detached->target);
    if (fstat(detached->tree, &facts) < 0)
        return error_errno(error, "cannot prepare %s", detached->target);
    if (file_make_folders(S_ISDIR(facts.st_mode) ? detached->target : parent, 0755, error) < 0)
        return -1;
    if (!file_exists(detached->target) && file_write(detached->target, "", 0600, error) < 0)
        return -1;
    /* One share may lie in another. */
    AUTO_CLOSE int target = file_open_beneath(STAGE, path_below(STAGE, detached->target), O_PATH);
    const unsigned by_descriptor = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;
    if (move_mount(detached->tree, "", target, "", by_descriptor) < 0)
        return error_errno(error, "cannot mount %s", detached->target);
    return 0;
}

static int switch_root(struct error *error)
{
    if (chdir(STAGE) < 0)
        return error_errno(error, "cannot enter the new root");
    if (syscall(SYS_pivot_root, ".", ".") < 0)
        return error_errno(error, "cannot enter the new root");
    if (umount2(".", MNT_DETACH) < 0)
        return error_errno(error, "cannot leave the old root");
    if (chdir("/") < 0)
        return error_errno(error, "cannot leave the old root");
    if (mount(NULL, "/", NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID, NULL) < 0)
        return error_errno(error, "cannot make the new root read-only");
    return 0;
}

static int assemble(const struct detached_mounts *mounts, const json_t *spec, struct error *error)
{
    if (users_become_owner(spec, error) < 0)
        return -1;
    if (mount("yard", STAGE, "tmpfs", MS_NOSUID, "size=1m,mode=0755") < 0)
        return error_errno(error, "cannot make a root");
    for (size_t i = 0; i < mounts->count; i++)
        if (attach(&mounts->items[i], error) < 0)
            return -1;
    return switch_root(error);
}

int root_enter(const json_t *spec, const char *program, struct error *error)
{
    struct detached_mounts mounts = {0};
    if (mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
        return error_errno(error, "cannot make mounts private");
    int result = gather_system(&mounts, program, error);
    if (result == 0)
        result = gather_spec(&mounts, spec, error);
    if (result == 0)
        result = assemble(&mounts, spec, error);
    for (size_t i = 0; i < mounts.count; i++) {
        close(mounts.items[i].tree);
        free(mounts.items[i].target);
    }
    free(mounts.items);
    return result;
}
