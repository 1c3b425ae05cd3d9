#include "guest/system/freeze.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "guest/system/disk.h"
#include "guest/system/freeze_hold.h"

enum {
    HOLD_LIMIT_MS = 60000
};

/* The kernel freezes a file system that lacks writes without complaint. */
static int check_whole(int fd, struct error *error)
{
    struct statvfs facts;
    if (syncfs(fd) < 0)
        return error_errno(error, "not all that was written has reached the data disk");
    if (fstatvfs(fd, &facts) < 0)
        return error_errno(error, "cannot examine the data disk");
    if (facts.f_flag & ST_RDONLY)
        return error_fail(error, "the data disk has become read-only");
    return 0;
}

static int begin_hold(void *context, struct error *error)
{
    (void)context;
    AUTO_CLOSE int fd = disk_open_folder(error);
    if (fd < 0)
        return -1;
    if (ioctl(fd, FIFREEZE, 0) < 0) {
        if (errno == EBUSY)
            return error_fail(error, "something else has frozen the data disk, and could thaw it "
                                     "at any moment");
        return error_errno(error, "cannot freeze the data disk");
    }
    if (check_whole(fd, error) == 0)
        return 0;
    ioctl(fd, FITHAW, 0);
    return -1;
}

static int end_hold(void *context, struct error *error)
{
    (void)context;
    AUTO_CLOSE int fd = disk_open_folder(error);
    if (fd < 0)
        return -1;
    if (ioctl(fd, FITHAW, 0) == 0)
        return 0;
    if (errno == EINVAL)
        return error_fail(error, "something else thawed the data disk too early");
    return error_errno(error, "cannot thaw the data disk");
}

void freeze_serve(struct stream *stream)
{
    const struct freezer freezer = {
        .freeze = begin_hold, .thaw = end_hold, .limit_ms = HOLD_LIMIT_MS};
    freeze_hold_serve(stream, &freezer);
}

static int open_system_disk(struct error *error)
{
    const int fd = open("/", O_RDONLY | O_CLOEXEC);
    return fd < 0 ? error_errno(error, "cannot open the system disk") : fd;
}

int freeze_set(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const bool frozen = json_flag(request, "frozen");
    AUTO_CLOSE int fd =
        json_flag(request, "system") ? open_system_disk(error) : disk_open_folder(error);
    /* What is not mounted needs no thaw. */
    if (fd < 0)
        return frozen ? -1 : 0;
    const int already_so = frozen ? EBUSY : EINVAL;
    if (ioctl(fd, frozen ? FIFREEZE : FITHAW, 0) < 0 && errno != already_so)
        return error_errno(error, "cannot %s the disk", frozen ? "freeze" : "thaw");
    return 0;
}

void freeze_recover(void)
{
    struct error ignored;
    end_hold(NULL, &ignored);
}
