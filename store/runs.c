#include "store/runs.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "common/os/file.h"
#include "common/text.h"
#include "store/home.h"

#define RECORD "record.json"

enum {
    RECORD_VERSION = 1,
    KEPT = 50,
    KEPT_SECONDS = 30 * 86400
};

char *runs_file(const char *id, const char *name)
{
    return text_format("%s/%s%s%s", home_runs(), id, *name ? "/" : "", name);
}

int runs_read(const char *id, json_t **record, struct error *error)
{
    static const char *const required[] = {"project.path", "started", "outcome"};
    *record = NULL;
    if (strlen(id) > NAME_MAX || !text_is_plain(id, "-_"))
        return 0;
    AUTO_FREE char *path = runs_file(id, RECORD);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, RECORD_VERSION, &stored, error) < 0)
        return -1;
    if (!stored)
        return 0;
    if (!text_equal(json_text(stored, "id"), id))
        return error_fail(error, "%s is damaged: it does not have the id of its folder", path);
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!*json_text(stored, required[i]))
            return error_fail(error, "%s is damaged: it has no %s", path, required[i]);
    *record = json_incref(stored);
    return 0;
}

int runs_write(const char *id, json_t *record, struct error *error)
{
    json_auto_t *before = NULL;
    if (runs_read(id, &before, error) < 0)
        return -1;
    AUTO_FREE char *path = runs_file(id, RECORD);
    return json_write_stored(path, RECORD_VERSION, record, error);
}

struct listing {
    const char *path;
    json_t *records;
    struct text_list *problems;
};

static int add_record(void *context, const char *folder, const char *id)
{
    (void)folder;
    const struct listing *listing = context;
    struct error problem;
    json_auto_t *record = NULL;
    if (runs_read(id, &record, &problem) < 0 && listing->problems)
        text_list_add(listing->problems, problem.message);
    if (!record)
        return 0;
    if (listing->path && !text_equal(json_text(record, "project.path"), listing->path))
        return 0;
    size_t position = json_array_size(listing->records);
    while (position && strcmp(json_text(json_array_get(listing->records, position - 1), "started"),
                              json_text(record, "started")) > 0)
        position--;
    return json_array_insert(listing->records, position, record);
}

json_t *runs_list(const char *path, struct text_list *problems)
{
    struct listing listing = {path, json_array(), problems};
    file_each(home_runs(), add_record, &listing);
    return listing.records;
}

int runs_remove(const char *id, struct error *error)
{
    AUTO_FREE char *folder = runs_file(id, "");
    return file_remove_tree(folder, error);
}

void runs_prune(const char *path)
{
    json_auto_t *records = runs_list(NULL, NULL);
    size_t newer = 0;
    for (size_t i = json_array_size(records); i-- > 0;) {
        const json_t *record = json_array_get(records, i);
        AUTO_FREE char *file = runs_file(json_text(record, "id"), RECORD);
        struct stat facts;
        struct error ignored;
        const bool surplus = text_equal(json_text(record, "project.path"), path) && ++newer > KEPT;
        const bool old = stat(file, &facts) == 0 && time(NULL) - facts.st_mtime > KEPT_SECONDS;
        if ((surplus || old) && !text_equal(json_text(record, "outcome"), "running"))
            runs_remove(json_text(record, "id"), &ignored);
    }
}

static int remove_if_unrecorded(void *context, const char *folder, const char *id)
{
    (void)context, (void)folder;
    struct error ignored;
    AUTO_FREE char *record = runs_file(id, RECORD);
    struct stat facts;
    if (lstat(record, &facts) < 0 && errno == ENOENT)
        runs_remove(id, &ignored);
    return 0;
}

void runs_close_abandoned(void)
{
    file_each(home_runs(), remove_if_unrecorded, NULL);
    json_auto_t *records = runs_list(NULL, NULL);
    size_t index;
    json_t *record;
    json_array_foreach (records, index, record) {
        if (!text_equal(json_text(record, "outcome"), "running"))
            continue;
        struct error ignored;
        AUTO_FREE char *scratch = runs_file(json_text(record, "id"), "vm");
        file_remove_tree(scratch, &ignored);
        json_object_set_new(record, "outcome", json_string("abandoned"));
        runs_write(json_text(record, "id"), record, &ignored);
    }
}
