#include "cli/shell/known_project.h"

#include <unistd.h>

#include "common/logins.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/places.h"
#include "common/text.h"
#include "model/client_variables.h"

static int add_record(void *records, const char *projects, const char *name)
{
    if (!project_is_id(name))
        return 0;
    AUTO_FREE char *path = text_format("%s/%s/" PROJECT_RECORD, projects, name);
    json_t *record = json_load_file(path, 0, NULL);
    if (!*json_text(record, "path")) {
        AUTO_FREE char *spare = text_format("%s/%s/" PROJECT_SPARE, projects, name);
        char target[PATH_MAX] = "";
        json_decref(record);
        record = json_object();
        if (readlink(spare, target, sizeof(target) - 1) > 0)
            json_object_set_new(record, "path", json_string(target));
    }
    json_object_set_new(record, "id", json_string(name));
    json_array_append_new(records, record);
    return 0;
}

/* It makes no folder, since the hook also runs for someone who has never used yard. */
static bool find(const char *folder, struct project *project)
{
    AUTO_FREE char *state = places_state();
    AUTO_FREE char *projects = path_join(state, "projects");
    json_auto_t *records = json_array();
    file_each(projects, add_record, records);
    return project_find_deepest(records, folder, project);
}

static bool has_mark(const char *records, const char *name)
{
    AUTO_FREE char *path = path_join(records, name);
    return file_exists(path);
}

static int describe(const struct places *places, const struct project *project, json_t **variables,
                    struct error *error)
{
    AUTO_FREE char *records = text_format("%s/projects/%s", places->state, project->id);
    AUTO_FREE char *socket = places_engine_socket(places, project->id);
    AUTO_FREE char *logins =
        has_mark(records, MARK_HOST_LOGINS) ? NULL : path_join(records, LOGINS_FOLDER);
    if (logins && logins_prepare(logins, NULL, error) < 0)
        return -1;
    const struct client_setup setup = {
        .socket = socket, .logins = logins, .has_builder = has_mark(records, MARK_BUILDER)};
    *variables = client_variables_for(&setup);
    return 0;
}

int known_project_variables(const char *folder, json_t **variables, struct error *error)
{
    struct project project;
    *variables = NULL;
    if (!find(folder, &project))
        return 0;
    struct places places;
    int result = places_open(&places, error);
    if (result == 0)
        result = describe(&places, &project, variables, error);
    places_free(&places);
    return result;
}
