#include "provision/cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/json.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"

/* Lists each file's size and time. Its own time is when the entry was last used. */
#define MANIFEST "manifest.json"

enum {
    MANIFEST_VERSION = 1,
    DAY = 86400,
    IN_USE_SECONDS = 3600
};

char *cache_folder(const struct task *task, const char *kind, const char *key)
{
    AUTO_FREE char *cache = places_cache(task);
    return text_format("%s/%s%s%s", cache, kind, key ? "/" : "", key ? key : "");
}

static json_t *describe(const char *folder, const char *name)
{
    struct stat facts;
    AUTO_FREE char *path = path_join(folder, name);
    if (stat(path, &facts) < 0)
        return NULL;
    /* Whole seconds, which survive a copy through tar. */
    return json_pack("{sI sI}", "bytes", (json_int_t)facts.st_size, "modified",
                     (json_int_t)facts.st_mtime);
}

static int list_file(void *context, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* An old time, so that even a change within this second shows. */
    const struct timespec past[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) - 2}};
    if (futimens(fd, past) < 0)
        return -1;
    if (fsync(fd) < 0)
        return -1;
    return json_object_set_new(context, name, describe(folder, name));
}

static bool is_whole(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST);
    json_auto_t *manifest = NULL;
    struct error ignored;
    if (json_read_stored(path, MANIFEST_VERSION, &manifest, &ignored) < 0 || !manifest)
        return false;
    const char *name;
    json_t *recorded;
    json_object_foreach (json_at(manifest, "files"), name, recorded) {
        json_auto_t *found = describe(folder, name);
        if (!json_equal(found, recorded))
            return false;
    }
    utimensat(AT_FDCWD, path, NULL, 0);
    return true;
}

char *cache_find(const struct task *task, const char *kind, const char *key)
{
    AUTO_FREE char *folder = cache_folder(task, kind, key);
    return is_whole(folder) ? text_copy(folder) : NULL;
}

static int build(const struct cache_recipe *recipe, const char *folder, const char *draft,
                 const struct task *task, struct error *error)
{
    json_auto_t *manifest = json_pack("{s{}}", "files");
    AUTO_FREE char *path = path_join(draft, MANIFEST);
    if (file_remove_tree(draft, error) < 0)
        return -1;
    if (file_make_folders(draft, 0755, error) < 0)
        return -1;
    if (recipe->build(recipe->context, draft, task, error) < 0)
        return -1;
    if (file_each(draft, list_file, json_at(manifest, "files")) < 0)
        return error_errno(error, "cannot finish %s", draft);
    if (json_write_stored(path, MANIFEST_VERSION, manifest, error) < 0)
        return -1;
    if (file_remove_tree(folder, error) < 0)
        return -1;
    chmod(path, 0644);
    return file_commit(draft, folder, error);
}

static char *obtain(const struct cache_recipe *recipe, bool again, const struct task *task,
                    struct error *error)
{
    AUTO_FREE char *folder = cache_folder(task, recipe->kind, recipe->key);
    if (!again && is_whole(folder))
        return text_copy(folder);

    AUTO_FREE char *parent = path_parent(folder);
    AUTO_FREE char *lock_path = text_format("%s.lock", folder);
    AUTO_FREE char *draft = text_format("%s.draft", folder);
    if (file_make_folders(parent, 0755, error) < 0)
        return NULL;
    AUTO_CLOSE int lock = file_lock(lock_path, task, recipe->waiting, error);
    if (lock < 0)
        return NULL;
    if (!again && is_whole(folder))
        return text_copy(folder);
    if (!again && file_exists(folder))
        task_report(task, TASK_NOTICE, "%s was damaged, and is made again", folder);
    if (build(recipe, folder, draft, task, error) == 0)
        return text_copy(folder);
    struct error ignored;
    file_remove_tree(draft, &ignored);
    return NULL;
}

char *cache_obtain(const struct cache_recipe *recipe, const struct task *task, struct error *error)
{
    return obtain(recipe, false, task, error);
}

char *cache_replace(const struct cache_recipe *recipe, const struct task *task, struct error *error)
{
    return obtain(recipe, true, task, error);
}

void cache_spoil(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST);
    unlink(path);
}

struct collection {
    time_t used; /* of the entry in question */
    size_t newer;
    unsigned days;
    size_t keep;
};

static time_t last_use(const char *folder, const char *name)
{
    struct stat facts;
    AUTO_FREE char *path = text_format("%s/%s/" MANIFEST, folder, name);
    return stat(path, &facts) == 0 ? facts.st_mtime : 0;
}

static int count_newer(void *context, const char *folder, const char *name)
{
    struct collection *collection = context;
    collection->newer += last_use(folder, name) > collection->used;
    return 0;
}

/*
 * A running VM holds its files open, so removing an entry under it does no harm. One that was used
 * again since `used` stays.
 */
static bool remove_entry(const char *folder, const char *name, time_t used)
{
    struct error ignored;
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *lock_path = text_format("%s/%.*s.lock", folder, (int)strcspn(name, "."), name);
    AUTO_CLOSE int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (flock(lock, LOCK_EX | LOCK_NB) < 0 || last_use(folder, name) != used)
        return false;
    cache_spoil(path);
    return file_remove_tree(path, &ignored) == 0;
}

bool cache_remove(const struct task *task, const char *kind, const char *key)
{
    AUTO_FREE char *folder = cache_folder(task, kind, NULL);
    return remove_entry(folder, key, last_use(folder, key));
}

static int collect_entry(void *context, const char *folder, const char *name)
{
    struct collection *collection = context;
    if (text_ends(name, ".lock"))
        return 0;
    collection->used = last_use(folder, name);
    collection->newer = 0;
    file_each(folder, count_newer, collection);
    const time_t age = time(NULL) - collection->used;
    if (age < IN_USE_SECONDS ||
        (age < (time_t)collection->days * DAY && collection->newer < collection->keep))
        return 0;
    remove_entry(folder, name, collection->used);
    return 0;
}

void cache_collect(const struct task *task, const char *kind, unsigned days, size_t keep)
{
    AUTO_FREE char *folder = cache_folder(task, kind, NULL);
    file_each(folder, collect_entry, &(struct collection){.days = days, .keep = keep});
}
