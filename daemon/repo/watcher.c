#include "daemon/repo/watcher.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "daemon/job/guest_steps.h"

enum {
    GATHER_MS = 30,
    ASK_AGAIN_MS = 1000,
    BATCH_LIMIT = 2000,
    WATCH_LIMIT = 32768
};

struct watcher {
    const struct guest *guest;
    const struct plan *plan;
    int fd;
    json_t *folders; /* watch number, as text, to path */
    json_t *changed; /* paths as keys */
    size_t budget;
    bool warned;
};

static bool is_skipped(const struct watcher *watcher, const char *path)
{
    static const char *const names[] = {"node_modules", ".venv", "__pycache__"};
    /* These never change once written. */
    if (text_ends(path, "/.git/objects"))
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(path_name(path), names[i]))
            return true;
    const char *relative = path_below(watcher->plan->project.path, path);
    return relative && text_list_has(&watcher->plan->guest_only, relative);
}

static void note(const struct watcher *watcher, const char *path)
{
    if (json_object_size(watcher->changed) < BATCH_LIMIT)
        json_object_set_new(watcher->changed, path, json_true());
}

static void watch_folder(struct watcher *watcher, const char *path, json_t *queue, bool is_new)
{
    if (json_object_size(watcher->folders) >= watcher->budget) {
        if (!watcher->warned)
            task_report(
                watcher->guest->task, TASK_NOTICE,
                "programs in the VM hear of the host's edits in the first %zu folders only; "
                "for more, raise fs.inotify.max_user_watches with `sudo sysctl`, and run `yard "
                "restart`",
                watcher->budget);
        watcher->warned = true;
        return;
    }
    AUTO_CLOSE int fd = file_open_beneath("/", path + 1, O_RDONLY | O_DIRECTORY);
    AUTO_FREE char *opened = system_path_of(fd);
    const int number = system_changes_watch(watcher->fd, opened);
    DIR *folder = number < 0 ? NULL : opendir(opened);
    if (!folder)
        return;
    AUTO_FREE char *key = text_format("%d", number);
    json_object_set_new(watcher->folders, key, json_string(path));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        AUTO_FREE char *child = path_join(path, entry->d_name);
        if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..") ||
            is_skipped(watcher, child))
            continue;
        if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
            json_array_append_new(queue, json_string(child));
        if (is_new)
            note(watcher, child);
    }
    closedir(folder);
}

/* Breadth first, so that if watches run out, the top of the tree has them. */
static void watch_tree(struct watcher *watcher, const char *root, bool is_new)
{
    json_auto_t *queue = json_pack("[s]", root);
    for (size_t i = 0; i < json_array_size(queue); i++)
        watch_folder(watcher, json_text_item(queue, i), queue, is_new);
}

static void on_change(void *context, int watch, enum system_change change, const char *name)
{
    struct watcher *watcher = context;
    AUTO_FREE char *key = text_format("%d", watch);
    const char *folder = json_text(watcher->folders, key);
    AUTO_FREE char *path = path_join(folder, name);
    if (change == CHANGE_UNWATCHED) {
        json_object_del(watcher->folders, key);
    } else if (*folder && !is_skipped(watcher, path)) {
        if (change == CHANGE_FOLDER)
            watch_tree(watcher, path, true);
        note(watcher, path);
    }
}

static void gather(struct watcher *watcher)
{
    while (json_object_size(watcher->changed) < BATCH_LIMIT / 2 &&
           system_changes_read(watcher->fd, on_change, watcher))
        continue;
}

static void deliver(const struct watcher *watcher)
{
    json_t *paths = json_array(), *unused;
    const char *path;
    json_object_foreach (watcher->changed, path, unused)
        json_array_append_new(paths, json_string(path));
    json_object_clear(watcher->changed);
    struct error ignored;
    guest_call(watcher->guest, "touch", json_pack("{so}", "paths", paths), NULL, &ignored);
}

/* Asks until the agent has answered. */
static bool needs_telling(const struct guest *guest)
{
    struct error error;
    bool hears_from_server = false;
    while (guest_steps_ask_feature(guest, CHANNEL_REPLAY, &hears_from_server, &error) < 0)
        if (task_sleep(guest->task, ASK_AGAIN_MS, &error) < 0)
            return false;
    return !hears_from_server;
}

void watcher_run(const struct guest *guest, const struct plan *plan)
{
    LOOP_ASSERT_OFF_THREAD();
    if (!needs_telling(guest))
        return;
    AUTO_CLOSE int fd = system_changes_open();
    json_auto_t *folders = json_object();
    json_auto_t *changed = json_object();
    /* A quarter of the user's watches at most, so that editors and other projects have theirs. */
    const size_t budget = MIN(system_changes_limit() / 4, WATCH_LIMIT);
    struct watcher watcher = {guest, plan, fd, folders, changed, budget, false};
    struct error error;
    if (fd < 0) {
        task_report(guest->task, TASK_NOTICE,
                    "programs in the VM will not hear of the host's edits, because this user has "
                    "no inotify instance left; raise fs.inotify.max_user_instances with `sudo "
                    "sysctl`, and run `yard restart`");
        return;
    }
    for (size_t i = 0; i < plan->shares.count; i++) {
        const struct share *share = &plan->shares.items[i];
        if (share->writable && !is_skipped(&watcher, share->path))
            watch_tree(&watcher, share->path, false);
    }
    while (task_wait(guest->task, fd, POLLIN, TASK_FOREVER, &error) > 0) {
        if (task_sleep(guest->task, GATHER_MS, &error) < 0)
            return;
        gather(&watcher);
        if (json_object_size(changed))
            deliver(&watcher);
    }
}
