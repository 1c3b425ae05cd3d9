#include "guest/share/shares.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/protocol/channel.h"
#include "common/protocol/replay.h"
#include "common/text.h"
#include "guest/call_steps.h"
#include "guest/channel.h"
#include "guest/share/covers.h"
#include "guest/share/replay.h"
#include "guest/system/disk.h"
#include "guest/system/files.h"

#define STAGE "/run/yard/shares"
/* Holds the project's path once the shares are mounted, for an agent that is started again. */
#define PROJECT_FILE "/run/yard/project"

static int is_device(void *context, const char *folder, const char *name)
{
    (void)context, (void)folder, (void)name;
    return 1;
}

static int mount_stage(json_t *result, struct error *error)
{
    enum {
        ATTEMPT_US = 5000
    };
    if (file_make_folders(STAGE, 0755, error) < 0)
        return -1;
    /* The device was plugged in a moment ago, and the kernel may not have it yet. */
    while (!file_each("/sys/fs/virtiofs", is_device, NULL))
        usleep(ATTEMPT_US);
    call_steps_add(result, "waiting for the share's device");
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
    if (json_flag(share, "overlay"))
        return mount_overlay(source, path, error);
    if (mount(source, path, NULL, MS_BIND, NULL) < 0)
        return error_errno(error, "cannot mount %s", path);
    return 0;
}

/* The file server shows a folder at each of these paths, unless the share has an overlay. */
static int mount_covers(const char *project, const json_t *relatives, struct error *error)
{
    for (size_t i = 0; i < json_array_size(relatives); i++) {
        AUTO_FREE char *path = path_join(project, json_text_item(relatives, i));
        if (file_make_folders(path, 0755, error) < 0)
            return -1;
        if (cover_mount(project, path, COVER_OF_PROJECT, error) < 0)
            return -1;
    }
    return 0;
}

static void follow_host(void *context)
{
    (void)context;
    struct mount_attr private = {.propagation = MS_PRIVATE};
    AUTO_BUFFER struct buffer project = {0};
    struct error ignored;
    file_read(PROJECT_FILE, PATH_MAX, &project, &ignored);
    AUTO_CLOSE int port = channel_open_port(REPLAY_PORT, 0);
    AUTO_CLOSE int top = open_tree(AT_FDCWD, STAGE, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
    if (port >= 0 && mount_setattr(top, "", AT_EMPTY_PATH, &private, sizeof(private)) == 0)
        replay_run(port, top, buffer_text(&project));
    log_line("yard-agent: the file server no longer tells of the host's changes");
}

static void sweep_covers(void *context)
{
    (void)context;
    cover_sweep();
}

void shares_follow_host(void)
{
    if (file_exists(PROJECT_FILE))
        loop_job(follow_host, NULL, NULL);
}

int shares_mount(const json_t *request, json_t *result, struct error *error)
{
    const json_t *shares = json_at(request, "shares");
    const char *project = json_text(request, "project");
    if (json_flag(request, "disposable") && make_disposable(error) < 0)
        return -1;
    if (mount_stage(result, error) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(shares); i++)
        if (mount_share(i, json_array_get(shares, i), error) < 0)
            return -1;
    if (mount_covers(project, json_at(request, "guest_only"), error) < 0)
        return -1;
    if (file_write(PROJECT_FILE, project, 0600, error) < 0)
        return -1;
    shares_follow_host();
    loop_job(sweep_covers, NULL, NULL);
    return 0;
}
