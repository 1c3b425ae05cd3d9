#include "store/snapshots.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "store/data_disk.h"

#define FOLDER "snapshots"

enum {
    SNAPSHOT_VERSION = 1,
    NAME_LIMIT = 64
};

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

char *snapshots_find(const struct project *project, const char *name, struct error *error)
{
    AUTO_FREE char *path = record_path(project, name);
    AUTO_FREE char *folder = data_disk_folder(project);
    json_auto_t *record = NULL;
    if (snapshots_check_name(name, error) < 0 ||
        json_read_stored(path, SNAPSHOT_VERSION, &record, error) < 0)
        return NULL;
    if (*json_text(record, "disk"))
        return path_join(folder, json_text(record, "disk"));
    error_set(error, ERROR_USAGE, "there is no snapshot \"%s\"", name);
    error_hint(error, "`yard snapshot ls` lists them");
    return NULL;
}

struct listing {
    const struct project *project;
    json_t *entries;
};

static int add_entry(void *context, const char *folder, const char *file)
{
    const struct listing *listing = context;
    if (!text_ends(file, ".json"))
        return 0;
    AUTO_FREE char *name = text_slice(file, strlen(file) - strlen(".json"));
    AUTO_FREE char *path = path_join(folder, file);
    struct error ignored;
    struct stat facts = {0};
    json_auto_t *record = NULL;
    json_read_stored(path, SNAPSHOT_VERSION, &record, &ignored);
    AUTO_FREE char *disk = snapshots_find(listing->project, name, &ignored);
    const bool whole = disk && stat(disk, &facts) == 0;
    json_array_append_new(listing->entries,
                          json_pack("{ss ss sI sb}", "name", name, "created",
                                    json_text(record, "created"), "bytes",
                                    (json_int_t)facts.st_blocks * 512, "damaged", !whole));
    return 0;
}

json_t *snapshots_list(const struct project *project)
{
    AUTO_FREE char *folder = project_file(project, FOLDER);
    struct listing listing = {project, json_array()};
    file_each(folder, add_entry, &listing);
    return listing.entries;
}

int snapshots_add(const struct project *project, const char *name, const char *disk,
                  struct error *error)
{
    AUTO_FREE char *folder = project_file(project, FOLDER);
    AUTO_FREE char *path = record_path(project, name);
    json_auto_t *record =
        json_pack("{ss ss}", "disk", path_name(disk), "created", clock_stamp().text);
    return file_make_folders(folder, 0700, error) < 0
               ? -1
               : json_write_stored(path, SNAPSHOT_VERSION, record, error);
}

int snapshots_remove(const struct project *project, const char *name, struct error *error)
{
    AUTO_FREE char *path = record_path(project, name);
    if (snapshots_check_name(name, error) < 0)
        return -1;
    return unlink(path) < 0 ? error_errno(error, "cannot remove the snapshot \"%s\"", name) : 0;
}

/* Adds a file and those below it to `children`, which maps each to the files right above it. */
static void add_chain(json_t *children, const char *path, const char *child)
{
    const bool known = json_object_get(children, path);
    if (!known)
        json_object_set_new(children, path, json_array());
    json_array_append_new(json_object_get(children, path), json_string(child));
    AUTO_FREE char *parent = known ? NULL : data_disk_parent(path);
    if (parent)
        add_chain(children, parent, path);
}

/* A file that has a name, or is the top, has "" among its children. Gives NULL if in doubt. */
static json_t *map_chains(const struct project *project)
{
    json_auto_t *children = json_object();
    json_auto_t *snapshots = snapshots_list(project);
    AUTO_FREE char *top = data_disk_path(project);
    add_chain(children, top, "");
    for (size_t i = 0; i < json_array_size(snapshots); i++) {
        struct error ignored;
        AUTO_FREE char *disk =
            snapshots_find(project, json_text(json_array_get(snapshots, i), "name"), &ignored);
        if (!disk)
            return NULL;
        add_chain(children, disk, "");
    }
    const char *path;
    json_t *unused;
    json_object_foreach (children, path, unused)
        if (!data_disk_is_sound(path))
            return NULL;
    return json_incref(children);
}

/* What the upper file shows is the same at every step of this, so a crash loses nothing. */
static int fold(const char *lower, const char *upper, const struct task *task, struct error *error)
{
    AUTO_FREE char *parent = data_disk_parent(lower);
    task_report(task, TASK_STEP, "Freeing the room of a removed snapshot");
    if (parent) {
        const struct program rebase = {
            .arguments = PROGRAM_ARGUMENTS("qemu-img", "rebase", "-t", "writeback", "-f", "qcow2",
                                           "-F", "qcow2", "-b", path_name(parent), upper)};
        return program_run(&rebase, task, error);
    }
    /* A rebase onto nothing would read the whole virtual size. */
    AUTO_FREE char *draft = text_format("%s.new", upper);
    const struct program convert = {
        .arguments =
            PROGRAM_ARGUMENTS("qemu-img", "convert", "-f", "qcow2", "-O", "qcow2", upper, draft)};
    if (program_run(&convert, task, error) == 0)
        return file_commit(draft, upper, error);
    unlink(draft);
    return -1;
}

static bool fold_one(json_t *children, const struct task *task)
{
    const char *path;
    json_t *above;
    struct error ignored;
    json_object_foreach (children, path, above)
        if (json_array_size(above) == 1 && *json_text_item(above, 0))
            return fold(path, json_text_item(above, 0), task, &ignored) == 0;
    return false;
}

static int delete_unused(void *children, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    if (!json_object_get(children, path))
        unlink(path);
    return 0;
}

void snapshots_tidy(const struct project *project, bool stopped, const struct task *task)
{
    AUTO_FREE char *folder = data_disk_folder(project);
    AUTO_FREE char *records = project_file(project, FOLDER);
    for (bool again = file_exists(records); again;) {
        json_auto_t *children = map_chains(project);
        if (children)
            file_each(folder, delete_unused, children);
        again = stopped && fold_one(children, task);
    }
}
