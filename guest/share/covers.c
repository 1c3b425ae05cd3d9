#include "guest/share/covers.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/system/disk.h"

#define STORE DISK_FOLDER "/guest-only"
/* A file beside a worktree's folder, with the path that the folder covers. */
#define PLACE_ENDING ".place"

static bool is_mounted(int fd)
{
    struct statx facts;
    return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &facts) == 0 &&
           facts.stx_attributes & STATX_ATTR_MOUNT_ROOT;
}

static int make_source(const char *source, const char *path, enum cover_owner owner,
                       struct error *error)
{
    AUTO_FREE char *place = text_format("%s" PLACE_ENDING, source);
    const bool is_new = !file_exists(source);
    if (file_make_folders(source, 0755, error) < 0)
        return -1;
    if (is_new && owner == COVER_OF_WORKTREE && file_write(place, path, 0600, error) < 0)
        return -1;
    if (chown(source, GUEST_UID, GUEST_UID) < 0)
        return error_errno(error, "cannot give %s to the user", source);
    return 0;
}

int cover_mount(const char *project, const char *path, enum cover_owner owner, struct error *error)
{
    /* The project's own go by their relative paths, and so outlast its move. */
    const char *relative = path_below(project, path);
    AUTO_FREE char *source = path_join(STORE, digest_of_text(relative ? relative : path, 16).text);
    AUTO_CLOSE int target = file_open_beneath("/", path + 1, O_PATH | O_DIRECTORY);
    if (target < 0)
        return error_errno(error, "cannot find %s", path);
    if (is_mounted(target))
        return 0;
    if (make_source(source, path, owner, error) < 0)
        return -1;
    AUTO_CLOSE int tree = open_tree(AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    if (move_mount(tree, "", target, "", MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

void cover_unmount(const char *path)
{
    AUTO_CLOSE int fd = file_open_beneath("/", path + 1, O_PATH | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    if (fd >= 0)
        umount2(opened, MNT_DETACH);
}

/* A folder that is not shared at present may still be there on the host. */
static bool is_gone_from_share(const char *folder)
{
    struct statfs facts;
    if (statfs(folder, &facts) == 0 || errno != ENOENT)
        return false;
    AUTO_FREE char *above = path_parent(folder);
    if (statfs(above, &facts) == 0)
        return facts.f_type == FUSE_SUPER_MAGIC;
    return is_gone_from_share(above);
}

static int sweep_one(void *context, const char *folder, const char *name)
{
    (void)context;
    if (!text_ends(name, PLACE_ENDING))
        return 0;
    struct error ignored;
    AUTO_FREE char *place = path_join(folder, name);
    AUTO_FREE char *source = text_slice(place, strlen(place) - strlen(PLACE_ENDING));
    AUTO_FREE char *path = file_text(place);
    AUTO_FREE char *holder = path_parent(path);
    if (is_gone_from_share(holder) && file_remove_tree(source, &ignored) == 0)
        unlink(place);
    return 0;
}

void cover_sweep(void)
{
    file_each(STORE, sweep_one, NULL);
}
