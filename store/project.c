#include "store/project.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "store/forbidden_folders.h"
#include "store/home.h"
#include "store/news.h"
#include "store/repairable.h"
#include "store/workspace_record.h"

enum {
    RECORD_VERSION = 1
};

static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;

char *project_file(const struct project *project, const char *name)
{
    if (project->disposable)
        return text_format("%s/%s/vm/%s", home_runs(), project->id, name);
    return text_format("%s/%s/%s", home_projects(), project->id, name);
}

char *project_owners_file(const struct project *project, const char *name)
{
    const struct project owner = project_owner(project);
    return project_file(&owner, name);
}

char *project_socket(const struct project *project)
{
    return places_engine_socket(home_places(), project->id);
}

struct project project_throwaway(const struct project *project)
{
    struct project throwaway = *project;
    throwaway.disposable = true;
    text_store(throwaway.id, sizeof(throwaway.id), digest_random(PROJECT_ID_LENGTH).text);
    return throwaway;
}

static int read_stored(const char *id, json_t **record, struct error *error)
{
    AUTO_FREE char *path = text_format("%s/%s/" PROJECT_RECORD, home_projects(), id);
    return repairable_read(path, RECORD_VERSION, record, error);
}

int project_check_record(const struct project *project, struct error *error)
{
    json_auto_t *record = NULL, *of_workspace = NULL;
    if (read_stored(project->id, &record, error) < 0)
        return -1;
    return workspace_record_read(project->id, &of_workspace, error);
}

/* Of a record that cannot be read, the spare still tells whose it is. */
static json_t *read_own_record(const char *id)
{
    AUTO_FREE char *spare = text_format("%s/%s/" PROJECT_SPARE, home_projects(), id);
    struct error ignored;
    json_t *record = NULL;
    read_stored(id, &record, &ignored);
    if (!record) {
        char target[PATH_MAX] = "";
        record = json_pack("{ss}", "path",
                           readlink(spare, target, sizeof(target) - 1) > 0 ? target : "");
    }
    json_object_set_new(record, "id", json_string(id));
    return record;
}

static json_t *read_record(const char *id)
{
    struct error ignored;
    json_t *record = NULL;
    workspace_record_read(id, &record, &ignored);
    if (!record)
        return read_own_record(id);
    json_auto_t *parent = read_own_record(json_text(record, "parent"));
    json_object_set(record, "path", json_at(parent, "path"));
    json_object_set_new(record, "id", json_string(id));
    return record;
}

static int add_record(void *records, const char *folder, const char *name)
{
    (void)folder;
    if (project_is_id(name))
        json_array_append_new(records, read_record(name));
    return 0;
}

static json_t *read_records(void)
{
    json_t *records = json_array();
    file_each(home_projects(), add_record, records);
    return records;
}

struct project_list project_list(void)
{
    json_auto_t *records = read_records();
    struct project_list list = {.count = json_array_size(records)};
    list.items = memory_new((list.count + 1) * sizeof(*list.items));
    for (size_t i = 0; i < list.count; i++)
        project_from_json(json_array_get(records, i), &list.items[i]);
    return list;
}

void project_list_free(struct project_list *list)
{
    free(list->items);
}

bool project_exists(const char *id)
{
    AUTO_FREE char *folder = path_join(home_projects(), id);
    return project_is_id(id) && file_exists(folder);
}

int project_by_id(const char *id, struct project *project, struct error *error)
{
    if (!project_exists(id)) {
        error_set(error, ERROR_USAGE, "no project has the id %s", id);
        return error_hint(error, "`yard ls` lists them");
    }
    json_auto_t *record = read_record(id);
    project_from_json(record, project);
    return project_check_record(project, error);
}

static bool find_deepest(const char *folder, struct project *project)
{
    json_auto_t *records = read_records();
    return project_find_deepest(records, folder, project);
}

static bool is_marked(const char *folder)
{
    static const char *const marks[] = {"yard.yaml", "yard.yml", ".git"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        AUTO_FREE char *path = path_join(folder, marks[i]);
        if (file_exists(path))
            return true;
    }
    return false;
}

/*
 * Known projects come first, so that a mark which a guest plants in a subfolder counts for nothing.
 */
int project_locate(const char *folder, const struct task *task, struct project *project,
                   struct error *error)
{
    *project = (struct project){0};
    if (find_deepest(folder, project))
        return project_check_record(project, error);
    text_store(project->path, sizeof(project->path), folder);
    while (*project->path && !is_marked(project->path))
        *strrchr(project->path, '/') = '\0';
    if (!*project->path)
        error_set(error, ERROR_USAGE,
                  "%s is in no project: there is no yard.yaml or .git here or above", folder);
    else if (forbidden_folders_check(project->path, task, error) == 0)
        return 0;
    return error_hint(error, "run `yard init` in the project's own folder");
}

static int write_record(const char *folder, json_t *record, struct error *error)
{
    AUTO_FREE char *path = path_join(folder, PROJECT_RECORD);
    AUTO_FREE char *spare = path_join(folder, PROJECT_SPARE);
    unlink(spare);
    if (symlink(json_text(record, "path"), spare) < 0)
        return error_errno(error, "cannot create %s", spare);
    return json_write_stored(path, RECORD_VERSION, record, error);
}

static int create(struct project *project, struct error *error)
{
    struct project known;
    if (find_deepest(project->path, &known) && text_equal(known.path, project->path)) {
        *project = known;
        return project_check_record(project, error);
    }
    const struct digest_text id = digest_random(PROJECT_ID_LENGTH);
    AUTO_FREE char *folder = path_join(home_projects(), id.text);
    AUTO_FREE char *draft = text_format("%s.draft", folder);
    json_auto_t *record = json_pack("{ss ss ss}", "id", id.text, "path", project->path, "created",
                                    clock_stamp().text);
    if (file_make_folders(draft, 0700, error) < 0 || write_record(draft, record, error) < 0 ||
        file_commit(draft, folder, error) < 0) {
        struct error ignored;
        file_remove_tree(draft, &ignored);
        return -1;
    }
    text_store(project->id, sizeof(project->id), id.text);
    news_tell(NEWS_PROJECTS, project);
    return 0;
}

int project_register(struct project *project, struct error *error)
{
    if (*project->id)
        return 0;
    pthread_mutex_lock(&writing);
    const int result = create(project, error);
    pthread_mutex_unlock(&writing);
    return result;
}

static int amend(const struct project *project, const char *key, const char *value,
                 struct error *error)
{
    AUTO_FREE char *folder = project_file(project, "");
    pthread_mutex_lock(&writing);
    json_auto_t *record = read_record(project->id);
    int result = 0;
    if (!text_equal(json_text(record, key), value)) {
        json_object_set_new(record, key, json_string(value));
        result = write_record(folder, record, error);
    }
    pthread_mutex_unlock(&writing);
    return result;
}

int project_move(struct project *project, const char *path, struct error *error)
{
    text_store(project->path, sizeof(project->path), path);
    if (amend(project, "path", path, error) < 0)
        return -1;
    news_tell(NEWS_PROJECTS, project);
    return 0;
}

int project_set_worktrees(const struct project *project, const char *folder, struct error *error)
{
    return amend(project, "worktrees", folder, error);
}

/* The rename comes first, so that a crash leaves a whole project or none. */
int project_remove(const struct project *project, struct error *error)
{
    AUTO_FREE char *inside = project_file(project, "");
    AUTO_FREE char *folder = path_parent(inside);
    AUTO_FREE char *doomed = text_format("%s.removed", folder);
    AUTO_FREE char *sockets = path_join(home_places()->run, project->id);
    if (file_exists(folder) && file_commit(folder, doomed, error) < 0)
        return -1;
    news_tell(NEWS_PROJECTS, project);
    return file_remove_tree(doomed, error) < 0 ? -1 : file_remove_tree(sockets, error);
}
