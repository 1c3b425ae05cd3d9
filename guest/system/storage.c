#include "guest/system/storage.h"

#include <limits.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/text_list.h"
#include "guest/system/disk.h"
#include "guest/system/engine.h"

#define DATABASE "db.sql"

struct survey {
    struct error *error;
    bool has_usual_database;
};

static int refuse(const char *path, struct error *error)
{
    return error_fail(error, "podman keeps its storage in %s, which is not on the data disk", path);
}

/* An open file shows which disk podman found when it started, whatever is mounted there now. */
static int check_descriptor(void *context, const char *folder, const char *number)
{
    struct survey *survey = context;
    AUTO_FREE char *link = path_join(folder, number);
    char target[PATH_MAX] = "";
    if (readlink(link, target, sizeof(target) - 1) < 0 || !text_ends(target, "/" DATABASE))
        return 0;
    const enum disk_place place = disk_locate(link);
    if (place == DISK_ELSEWHERE)
        return refuse(target, survey->error);
    if (place == DISK_HERE && text_equal(target, DISK_ENGINE_FOLDER "/" DATABASE))
        survey->has_usual_database = true;
    return 0;
}

/* podman has a mount namespace of its own, so a folder is looked up as it would. */
static int check_folder(const char *pid, const char *folder, struct error *error)
{
    AUTO_FREE char *path = text_format("/proc/%s/root%s", pid, folder);
    return disk_locate(path) == DISK_HERE ? 0 : refuse(folder, error);
}

static int check_folders(const struct text_list *pids, const json_t *folders, struct error *error)
{
    for (size_t i = 0; i < pids->count; i++)
        for (size_t j = 0; j < json_array_size(folders); j++)
            if (check_folder(pids->items[i], json_text_item(folders, j), error) < 0)
                return -1;
    return 0;
}

static int check_open_files(const struct text_list *pids, struct survey *survey)
{
    for (size_t i = 0; i < pids->count; i++) {
        AUTO_FREE char *descriptors = text_format("/proc/%s/fd", pids->items[i]);
        if (file_each(descriptors, check_descriptor, survey) < 0)
            return -1;
    }
    return 0;
}

int storage_check(const json_t *request, json_t *result, struct error *error)
{
    AUTO_CLOSE int mounted = disk_open_folder(error);
    if (mounted < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list pids = {0};
    engine_list_processes(&pids);
    struct survey survey = {.error = error};
    if (check_open_files(&pids, &survey) < 0)
        return -1;
    json_auto_t *folders = json_incref(json_at(request, "folders"));
    if (!folders && survey.has_usual_database && !engine_has_user_settings())
        folders = json_pack("[ss]", DISK_ENGINE_FOLDER, DISK_ENGINE_FOLDER "/volumes");
    if (check_folders(&pids, folders, error) < 0)
        return -1;
    const bool proven = pids.count > 0 && json_array_size(folders) > 0;
    json_object_set_new(result, "proven", json_boolean(proven));
    return 0;
}
