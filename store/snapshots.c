#include "store/snapshots.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/data_disk.h"
#include "store/news.h"

#define FOLDER "snapshots"

enum {
    SNAPSHOT_VERSION = 1,
    NAME_LIMIT = 64
};

struct snapshot {
    char created[64];
    struct text_list chain; /* its own file first */
};

#define AUTO_SNAPSHOT __attribute__((cleanup(snapshot_free)))

static void snapshot_free(struct snapshot *snapshot)
{
    text_list_free(&snapshot->chain);
}

static char *record_path(const struct project *project, const char *name)
{
    AUTO_FREE char *relative = text_format(FOLDER "/%s.json", name);
    return project_file(project, relative);
}

int snapshots_check_name(const char *name, struct error *error)
{
    if (isalnum((unsigned char)*name) && text_is_plain(name, "-_.") && strlen(name) <= NAME_LIMIT)
        return 0;
    return error_set(
        error, ERROR_USAGE,
        "\"%s\" is no name for a snapshot; use up to %d letters, digits, dots, - and _", name,
        NAME_LIMIT);
}

static bool is_newer(const char *path)
{
    json_auto_t *record = NULL;
    struct error ignored;
    json_read_stored(path, INT_MAX, &record, &ignored);
    return json_count(record, "version") > SNAPSHOT_VERSION;
}

static int refuse_absent(const char *name, struct error *error)
{
    error_set(error, ERROR_USAGE, "there is no snapshot \"%s\"", name);
    return error_hint(error, "`yard snapshot ls` lists them");
}

/* Adds the snapshot's name, and what to do, to an error about one of its files. */
static int refuse_unusable(const char *name, const char *path, struct error *error)
{
    error_prefix(error, "the snapshot \"%s\" cannot be used", name);
    if (is_newer(path))
        return error_hint(error, "install the newer yard that saved it");
    return error_hint(
        error, "restore that file from a backup, or delete the snapshot with `yard snapshot rm %s`",
        name);
}

static int load(const struct project *project, const char *name, struct snapshot *snapshot,
                struct error *error)
{
    AUTO_FREE char *path = record_path(project, name);
    json_auto_t *record = NULL;
    if (json_read_stored(path, SNAPSHOT_VERSION, &record, error) < 0)
        return refuse_unusable(name, path, error);
    if (!record)
        return refuse_absent(name, error);
    text_store(snapshot->created, sizeof(snapshot->created), json_text(record, "created"));
    if (!data_disk_is_file_name(json_text(record, "disk"))) {
        error_fail(error, "%s is damaged: it names no file of the data disk", path);
        return refuse_unusable(name, path, error);
    }
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *disk = path_join(folder, json_text(record, "disk"));
    if (data_disk_chain_from(disk, &snapshot->chain, error) < 0)
        return refuse_unusable(name, path, error);
    return 0;
}

char *snapshots_find(const struct project *project, const char *name, struct error *error)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {0};
    if (snapshots_check_name(name, error) < 0)
        return NULL;
    if (load(project, name, &snapshot, error) < 0)
        return NULL;
    return text_copy(snapshot.chain.items[0]);
}

static struct text_list list_names(const struct project *project)
{
    AUTO_FREE char *folder = project_file(project, FOLDER);
    struct text_list names = {0};
    json_list_stored(folder, &names);
    return names;
}

static json_t *describe(const struct project *project, const char *name)
{
    AUTO_SNAPSHOT struct snapshot snapshot = {0};
    struct error problem;
    const bool damaged = load(project, name, &snapshot, &problem) < 0;
    struct stat facts;
    const bool measured = !damaged && lstat(snapshot.chain.items[0], &facts) == 0;
    json_t *entry = json_object();
    json_object_set_new(entry, "name", json_printable(name));
    json_object_set_new(entry, "created", json_printable(snapshot.created));
    json_object_set_new(entry, "bytes", json_integer(measured ? facts.st_blocks * 512 : 0));
    json_object_set_new(entry, "damaged", json_boolean(damaged));
    if (damaged)
        json_object_set_new(entry, "problem", json_printable(problem.message));
    return entry;
}

json_t *snapshots_list(const struct project *project)
{
    AUTO_TEXT_LIST struct text_list names = list_names(project);
    json_t *entries = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(entries, describe(project, names.items[i]));
    return entries;
}

int snapshots_add(const struct project *project, const char *name, const char *disk,
                  struct error *error)
{
    AUTO_FREE char *folder = project_file(project, FOLDER);
    AUTO_FREE char *path = record_path(project, name);
    if (file_exists(path))
        return error_set(error, ERROR_USAGE, "there is a snapshot \"%s\" already", name);
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    json_auto_t *record =
        json_pack("{ss ss}", "disk", path_name(disk), "created", clock_stamp().text);
    if (json_write_stored(path, SNAPSHOT_VERSION, record, error) < 0)
        return -1;
    news_tell(NEWS_SNAPSHOTS, project);
    return 0;
}

int snapshots_remove(const struct project *project, const char *name, struct error *error)
{
    if (snapshots_check_name(name, error) < 0)
        return -1;
    AUTO_FREE char *path = record_path(project, name);
    /* A newer yard may keep more for a snapshot than this one knows how to remove. */
    if (is_newer(path)) {
        error_fail(error, "%s was written by a newer yard", path);
        return refuse_unusable(name, path, error);
    }
    if (unlink(path) < 0)
        return error_errno(error, "cannot remove the snapshot \"%s\"", name);
    news_tell(NEWS_SNAPSHOTS, project);
    return 0;
}

/* A file that the disk or a snapshot needs. */
struct needed_file {
    char *path;
    bool named;        /* it is the top, or a snapshot's own */
    const char *above; /* a file that rests on it, if one does */
    bool forked;       /* more than one does */
};

struct needed_files {
    struct needed_file *items;
    size_t count;
};

static void free_needed(struct needed_files *files)
{
    for (size_t i = 0; i < files->count; i++)
        free(files->items[i].path);
    free(files->items);
}

static struct needed_file *find_needed(const struct needed_files *files, const char *path)
{
    for (size_t i = 0; i < files->count; i++)
        if (text_equal(files->items[i].path, path))
            return &files->items[i];
    return NULL;
}

static void add_chain(struct needed_files *files, const struct text_list *chain)
{
    const char *above = NULL;
    for (size_t i = 0; i < chain->count; i++) {
        struct needed_file *file = find_needed(files, chain->items[i]);
        if (!file) {
            files->items = memory_resize(files->items, files->count + 1, sizeof(*files->items));
            file = &files->items[files->count++];
            *file = (struct needed_file){.path = text_copy(chain->items[i])};
        }
        if (!above)
            file->named = true;
        else if (!file->above)
            file->above = above;
        else if (!text_equal(file->above, above))
            file->forked = true;
        above = file->path;
    }
}

static int list_needed(const struct project *project, struct needed_files *files,
                       struct error *error)
{
    AUTO_TEXT_LIST struct text_list current = {0};
    if (data_disk_chain(project, &current, error) < 0)
        return -1;
    add_chain(files, &current);
    AUTO_TEXT_LIST struct text_list names = list_names(project);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_SNAPSHOT struct snapshot snapshot = {0};
        if (load(project, names.items[i], &snapshot, error) < 0)
            return -1;
        add_chain(files, &snapshot.chain);
    }
    return 0;
}

static int delete_unless_needed(void *files, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    if (!find_needed(files, path))
        unlink(path);
    return 0;
}

/* Gives 1 if it folded a file, after which there may be more to do. */
static int tidy_once(const struct project *project, bool stopped, const struct task *task,
                     struct error *error)
{
    __attribute__((cleanup(free_needed))) struct needed_files files = {0};
    AUTO_FREE char *folder = data_disk_folder(project);
    if (list_needed(project, &files, error) < 0)
        return -1;
    file_each(folder, delete_unless_needed, &files);
    for (size_t i = 0; stopped && i < files.count; i++) {
        const struct needed_file *file = &files.items[i];
        if (file->named || file->forked)
            continue;
        task_report(task, TASK_STEP, DATA_DISK_FOLDING);
        return data_disk_fold(project, file->above, task, error) < 0 ? -1 : 1;
    }
    return 0;
}

void snapshots_tidy(const struct project *project, bool stopped, const struct task *task)
{
    AUTO_FREE char *records = project_file(project, FOLDER);
    struct error error;
    int result = file_exists(records) ? 1 : 0;
    while (result > 0)
        result = tidy_once(project, stopped, task, &error);
    if (result < 0 && error.code != ERROR_CANCELLED)
        task_report(task, TASK_NOTICE,
                    "the disk space of removed snapshots stays in use, because %s", error.message);
}
