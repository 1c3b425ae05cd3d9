/* Makes the folders that a plan's shares need. Unlike planning, this changes the host. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "config/shares.h"

/* Under root, the new folder gets its parent's owner. Leaves errno set when it fails. */
static int make_in(int parent, const char *name)
{
    struct stat owner;
    if (fstat(parent, &owner) < 0)
        return -1;
    if (mkdirat(parent, name, 0777) < 0)
        return -1;
    if (geteuid() != 0)
        return 0;
    return fchownat(parent, name, owner.st_uid, owner.st_gid, AT_SYMLINK_NOFOLLOW);
}

static int make_beneath(const char *folder, const char *relative, struct error *error)
{
    AUTO_CLOSE int existing = file_open_beneath(folder, relative, SYSTEM_PATH_ONLY);
    if (existing >= 0)
        return 0;
    const bool parent_may_be_missing = errno == ENOENT && !text_equal(relative, ".");
    AUTO_FREE char *parent = path_parent(relative);
    if (parent_may_be_missing && make_beneath(folder, parent, error) < 0)
        return -1;
    AUTO_CLOSE int fd = file_open_beneath(folder, parent, SYSTEM_PATH_ONLY | O_DIRECTORY);
    if (fd < 0 || make_in(fd, path_name(relative)) < 0)
        return error_errno(error, "cannot create %s/%s", folder, relative);
    return 0;
}

int shares_prepare(const struct plan *plan, struct error *error)
{
    if (plan->worktrees && make_beneath("/", plan->worktrees + 1, error) < 0)
        return -1;
    for (size_t i = 0; i < plan->guest_only.count; i++)
        if (make_beneath(plan_host_folder(plan), plan->guest_only.items[i], error) < 0)
            return -1;
    return 0;
}
