#include "guest/system/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/program.h"
#include "common/protocol/channel.h"
#include "guest/call_steps.h"

#define DATA_DEVICE "/dev/vdb"
#define SYSTEM_DEVICE "/dev/vda"

/* From the kernel's ext4.h. */
#define EXT4_RESIZE _IOW('f', 16, uint64_t)

enum {
    BLOCK = 4096,
    ATTEMPT_US = 10000
};

static uint64_t device_size(const char *device)
{
    uint64_t bytes = 0;
    AUTO_CLOSE int fd = open(device, O_RDONLY | O_CLOEXEC);
    ioctl(fd, BLKGETSIZE64, &bytes);
    return bytes;
}

static int grow(const char *device, const char *folder, struct error *error)
{
    uint64_t blocks = device_size(device) / BLOCK;
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (ioctl(fd, EXT4_RESIZE, &blocks) < 0)
        return error_errno(error, "cannot grow the file system on %s", device);
    return 0;
}

/* A file system that has met an error mounts but does not grow, not even to its own size. */
static int mount_data(struct error *error)
{
    if (mount(DATA_DEVICE, DISK_FOLDER, "ext4", MS_NOATIME,
              "discard,noinit_itable,no_prefetch_block_bitmaps") < 0)
        return error_errno(error, "cannot mount the data disk");
    if (grow(DATA_DEVICE, DISK_FOLDER, error) == 0)
        return 0;
    umount(DISK_FOLDER);
    return -1;
}

/* The device has its old size, or in a clone the template's, until QEMU's notice arrives. */
static void await_size(const json_t *request)
{
    while (device_size(DATA_DEVICE) != json_count(request, "bytes"))
        usleep(ATTEMPT_US);
}

int disk_open(const json_t *request, json_t *result, struct error *error)
{
    await_size(request);
    call_steps_add(result, "waiting for the data disk");
    if (mount_data(error) < 0) {
        const struct program repair = {.arguments = PROGRAM_ARGUMENTS("e2fsck", "-y", DATA_DEVICE)};
        struct error repair_error = {0};
        program_run(&repair, NULL, &repair_error);
        if (mount_data(error) < 0)
            return program_quote(error, repair_error.message);
        json_object_set_new(result, "repaired", json_true());
    }
    call_steps_add(result, "mounting the data disk");
    if (mount(DISK_FOLDER "/home", GUEST_HOME, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount the home folder");
    if (grow(SYSTEM_DEVICE, "/", error) < 0)
        return -1;

    struct stat list;
    const bool containers =
        stat(DISK_ENGINE_FOLDER "/overlay-containers/containers.json", &list) == 0 &&
        list.st_size > 2;
    json_object_set_new(result, "ready", json_boolean(file_exists(DISK_ENGINE_FOLDER "/.ready")));
    json_object_set_new(result, "containers", json_boolean(containers));
    return 0;
}

int disk_grow(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    await_size(request);
    return grow(DATA_DEVICE, DISK_FOLDER, error);
}

int disk_close(const json_t *request, json_t *result, struct error *error)
{
    (void)request, (void)result;
    umount2(GUEST_HOME, MNT_DETACH);
    umount2(DISK_FOLDER, MNT_DETACH);
    /* An exclusive open succeeds only once no mount namespace holds the file system. */
    for (;;) {
        AUTO_CLOSE int fd = open(DATA_DEVICE, O_RDONLY | O_EXCL | O_CLOEXEC);
        if (fd >= 0 && ioctl(fd, BLKFLSBUF, 0) == 0)
            return 0;
        if (errno != EBUSY)
            return error_errno(error, "%s", DATA_DEVICE);
        usleep(ATTEMPT_US);
    }
}

void disk_flush(void)
{
    AUTO_CLOSE int fd = open(DISK_FOLDER, O_RDONLY | O_CLOEXEC);
    syncfs(fd);
}

enum disk_place disk_locate(const char *path)
{
    struct stat device;
    struct stat file;
    if (stat(DATA_DEVICE, &device) < 0 || stat(path, &file) < 0)
        return DISK_NOWHERE;
    return file.st_dev == device.st_rdev ? DISK_HERE : DISK_ELSEWHERE;
}

int disk_open_folder(struct error *error)
{
    if (disk_locate(DISK_FOLDER) != DISK_HERE)
        return error_fail(error, "the data disk is not mounted");
    const int fd = open(DISK_FOLDER, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? error_errno(error, "cannot open the data disk") : fd;
}
