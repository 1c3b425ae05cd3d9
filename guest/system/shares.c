#include "guest/system/shares.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/channel.h"
#include "guest/system/disk.h"
#include "guest/system/files.h"

#define STAGE "/run/yard/shares"

static int is_device(void *context, const char *folder, const char *name)
{
    (void)context, (void)folder, (void)name;
    return 1;
}

static int mount_stage(struct error *error)
{
    enum {
        ATTEMPT_US = 5000
    };
    if (file_make_folders(STAGE, 0755, error) < 0)
        return -1;
    /* The device was plugged in a moment ago, and the kernel may not have it yet. */
    while (!file_each("/sys/fs/virtiofs", is_device, NULL))
        usleep(ATTEMPT_US);
    if (mount(GUEST_SHARE_TAG, STAGE, "virtiofs", MS_NOSUID | MS_NODEV, NULL) < 0)
        return error_errno(error, "cannot mount the shared folders");
    return 0;
}

/* The layer is new each time, since a data disk from a snapshot may bring an old one. */
static int mount_overlay(const char *source, const char *path, struct error *error)
{
    AUTO_FREE char *layer = text_format(DISK_FOLDER "/overlays/%s", digest_random(8).text);
    AUTO_FREE char *upper = text_format("%s/upper", layer);
    AUTO_FREE char *work = text_format("%s/work", layer);
    AUTO_FREE char *options =
        text_format("lowerdir=%s,upperdir=%s,workdir=%s,redirect_dir=on", source, upper, work);
    if (file_make_folders(upper, 0755, error) < 0)
        return -1;
    if (file_make_folders(work, 0755, error) < 0)
        return -1;
    if (chown(upper, GUEST_UID, GUEST_UID) < 0)
        return error_errno(error, "cannot give %s to the user", upper);
    if (mount("overlay", path, "overlay", MS_NOSUID | MS_NODEV, options) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

static int make_disposable(struct error *error)
{
    channel_power_off_when_lost();
    if (file_make_folders(GUEST_RESULTS, 0755, error) < 0)
        return -1;
    if (chmod(GUEST_RESULTS, 01777) < 0)
        return error_errno(error, "cannot create " GUEST_RESULTS);
    return 0;
}

/* An overlay can cover only a folder, so a single file gets a copy in its place. Caller frees. */
static char *copy_to_layer(const char *source, struct error *error)
{
    AUTO_FREE char *copy = text_format(DISK_FOLDER "/overlays/%s", digest_random(8).text);
    struct stat facts;
    if (file_make_folders(DISK_FOLDER "/overlays", 0755, error) < 0)
        return NULL;
    if (file_copy(source, copy, error) < 0)
        return NULL;
    if (stat(source, &facts) < 0 || chown(copy, facts.st_uid, facts.st_gid) < 0 ||
        chmod(copy, facts.st_mode & 0777) < 0) {
        error_errno(error, "cannot give %s the owner and mode of its original", copy);
        return NULL;
    }
    return text_copy(copy);
}

static int mount_file(const char *source, const json_t *share, struct error *error)
{
    const char *path = json_text(share, "path");
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *content =
        json_flag(share, "overlay") ? copy_to_layer(source, error) : text_copy(source);
    if (!content)
        return -1;
    if (files_make_passable(folder, error) < 0)
        return -1;
    if (!file_exists(path) && file_write(path, "", 0644, error) < 0)
        return -1;
    if (mount(content, path, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

static int mount_share(size_t index, const json_t *share, struct error *error)
{
    const char *path = json_text(share, "path");
    AUTO_FREE char *source = text_format(STAGE "/%zu", index);
    if (json_flag(share, "file"))
        return mount_file(source, share, error);
    if (files_make_passable(path, error) < 0)
        return -1;
    /* A share may arrive as a submount, which comes to be only when it is opened. */
    AUTO_CLOSE int opened = open(source, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (json_flag(share, "overlay"))
        return mount_overlay(source, path, error);
    if (mount(source, path, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

/* yardd has made the folder in the share that this covers, unless the share has an overlay. */
static int mount_guest_only(const char *project, const char *relative, struct error *error)
{
    AUTO_FREE char *source =
        text_format(DISK_FOLDER "/guest-only/%s", digest_of_text(relative, 16).text);
    AUTO_FREE char *target = text_format("%s/%s", project, relative);
    if (file_make_folders(source, 0755, error) < 0)
        return -1;
    if (file_make_folders(target, 0755, error) < 0)
        return -1;
    if (chown(source, GUEST_UID, GUEST_UID) < 0)
        return error_errno(error, "cannot give %s to the user", source);
    if (mount(source, target, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount %s", target);
    return 0;
}

int shares_mount(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const json_t *shares = json_at(request, "shares"), *guest_only = json_at(request, "guest_only");
    AUTO_FREE char *limit = text_format("%ju", (uintmax_t)json_count(request, "file_limit"));
    if (json_flag(request, "disposable") && make_disposable(error) < 0)
        return -1;
    if (mount_stage(error) < 0)
        return -1;
    if (file_write(SHARES_LIMIT_FILE, limit, 0644, error) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(shares); i++)
        if (mount_share(i, json_array_get(shares, i), error) < 0)
            return -1;
    for (size_t i = 0; i < json_array_size(guest_only); i++)
        if (mount_guest_only(json_text(request, "project"), json_text_item(guest_only, i), error) <
            0)
            return -1;
    return 0;
}
