#include "daemon/control/access.h"

#include "common/text.h"

static enum permission needed_permission(const struct operation_row *row, const json_t *message)
{
    const struct operation_variant *variant = &row->variant;
    const json_t *value = variant->field ? json_at(message, variant->field) : NULL;
    if (json_is_true(value))
        return variant->permission;
    if (json_is_string(value) && !text_equal(json_string_value(value), variant->except))
        return variant->permission;
    return row->permission;
}

static int check_permission(const struct operation_row *row, const struct request *request,
                            struct error *error)
{
    const enum permission needed = needed_permission(row, request->message);
    if (request->scope->may[needed])
        return 0;
    if (needed == PERMISSION_OWNER)
        return error_set(error, ERROR_FORBIDDEN, "`%s` works only on yardd's own socket",
                         row->name);
    return error_set(error, ERROR_FORBIDDEN,
                     "this request needs the permission %s, which this socket was not given",
                     scope_permission_name(needed));
}

/* Settings choose the programs that yardd runs on the host, and where a VM's traffic goes. */
static int replace_settings(struct request *request, struct error *error)
{
    if (json_object_size(json_at(request->message, "settings"))) {
        error_set(error, ERROR_FORBIDDEN, "this socket uses the settings of whoever made it");
        return error_hint(error, "leave `settings` out of the request");
    }
    json_object_del(request->message, "settings");
    if (request->scope->settings)
        json_object_set_new(request->message, "settings", json_deep_copy(request->scope->settings));
    return 0;
}

static int find_project(const struct request *request, struct project *project, struct error *error)
{
    const char *id = json_text(request->message, "id");
    if (*id)
        return project_by_id(id, project, error);
    if (!json_at(request->message, "folder"))
        return project_by_id(request->scope->project, project, error);
    AUTO_FREE char *folder = request_folder(request, error);
    if (!folder)
        return -1;
    return project_locate(folder, NULL, project, error);
}

static bool runs_command(const struct operation_row *row, const struct request *request)
{
    return needed_permission(row, request->message) == PERMISSION_EXEC && !row->runs_no_command;
}

/*
 * The operation gets the id that was checked, so a folder that is swapped for a link meanwhile
 * leads nowhere else. A folder with no project yet is refused, since a VM there could read it.
 * Every failure reads alike, so that none tells what exists on the host.
 */
static int pin_project(const struct operation_row *row, struct request *request,
                       struct error *error)
{
    const char *only = request->scope->project;
    struct project project = {0};
    struct error ignored;
    const bool exists = find_project(request, &project, &ignored) == 0 && *project.id;
    if (*only && !(exists && scope_reaches(request->scope, &project)))
        return error_set(error, ERROR_FORBIDDEN,
                         "this socket reaches only the project %s, for as long as that exists",
                         only);
    if (!exists)
        return error_set(error, ERROR_FORBIDDEN,
                         "this socket reaches only the projects that `ls` lists; name one of them");
    if (request_choose_workspace(request, &project, error) < 0)
        return -1;
    if (request->scope->workspaces_only && runs_command(row, request) &&
        !project_is_workspace(&project))
        return error_set(error, ERROR_FORBIDDEN, "this socket runs commands only in workspaces");
    json_object_del(request->message, "workspace");
    json_object_del(request->message, "folder");
    return json_object_set_new(request->message, "id", json_string(project.id));
}

int access_check(const struct operation_row *row, struct request *request, struct error *error)
{
    const struct scope *scope = request->scope;
    if (scope->may[PERMISSION_OWNER])
        return 0;
    if (check_permission(row, request, error) < 0)
        return -1;
    if (replace_settings(request, error) < 0)
        return -1;
    const bool reaches_all = row->reach == REACH_HOST || json_flag(request->message, "all");
    if (reaches_all && *scope->project)
        return error_set(error, ERROR_FORBIDDEN,
                         "this request is about all projects, and this socket reaches only %s",
                         scope->project);
    if (reaches_all || row->reach != REACH_PROJECT || scope->may[PERMISSION_ADMIN])
        return 0;
    return pin_project(row, request, error);
}

void access_filter_result(const struct operation_row *row, struct request *request)
{
    const char *only = request->scope->project;
    if (row->reach != REACH_PROJECTS || !*only)
        return;
    json_array_clear(json_at(request->result, "other_runs"));
    json_t *projects = json_at(request->result, "projects");
    for (size_t i = json_array_size(projects); i-- > 0;) {
        struct project project;
        project_from_json(json_at(json_array_get(projects, i), "project"), &project);
        if (!scope_reaches(request->scope, &project))
            json_array_remove(projects, i);
    }
}
