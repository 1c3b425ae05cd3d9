#include "daemon/control/request/request.h"

#include <stdlib.h>

#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/text.h"
#include "store/forbidden_folders.h"
#include "store/workspaces.h"

char *request_folder(const struct request *request, struct error *error)
{
    const char *folder = json_text(request->message, "folder");
    char *real = folder[0] == '/' ? realpath(folder, NULL) : NULL;
    json_auto_t *as_text = real ? json_string(real) : NULL;
    if (as_text)
        return real;
    free(real);
    error_set(error, ERROR_USAGE, "\"%s\" is not the absolute path of a folder, in UTF-8", folder);
    return NULL;
}

static int find_project(struct request *request, struct error *error)
{
    const char *id = json_text(request->message, "id");
    if (*id)
        return project_by_id(id, &request->project, error);
    AUTO_FREE char *folder = request_folder(request, error);
    return folder ? project_locate(folder, &request->task, &request->project, error) : -1;
}

int request_choose_workspace(const struct request *request, struct project *project,
                             struct error *error)
{
    if (!json_at(request->message, "workspace"))
        return 0;
    return workspaces_find(project, json_text(request->message, "workspace"), project, error);
}

struct request request_about(const struct request *request, const struct project *project)
{
    return (struct request){.scope = request->scope,
                            .fd = -1,
                            .message = request->message,
                            .settings = request->settings,
                            .task = request->task,
                            .result = request->result,
                            .project = *project,
                            .vm = *project->id ? vm_acquire(project) : NULL};
}

void request_release_project(struct request *request)
{
    vm_release_at(&request->vm);
    plan_release(request->plan);
    trust_free(&request->trust);
}

int request_locate_owner(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    if (!project_is_workspace(&request->project))
        return 0;
    vm_release_at(&request->vm);
    request->project = project_owner(&request->project);
    request->vm = vm_acquire(&request->project);
    return 0;
}

int request_locate(struct request *request, struct error *error)
{
    if (find_project(request, error) < 0)
        return -1;
    if (request_choose_workspace(request, &request->project, error) < 0)
        return -1;
    if (*request->project.id)
        request->vm = vm_acquire(&request->project);
    return 0;
}

int request_locate_known(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    if (request->vm)
        return 0;
    error_fail(error, "%s has no VM yet", request->project.path);
    return error_hint(error, "run `yard up`");
}

const struct backend *request_backend(const struct request *request)
{
    return ownership_backend(&request->project, request->plan);
}

int request_require(const struct request *request, enum capability capability, const char *what,
                    struct error *error)
{
    return registry_require(request_backend(request), capability, what, error);
}

int request_register(struct request *request, struct error *error)
{
    if (project_register(&request->project, error) < 0)
        return -1;
    if (!request->vm)
        request->vm = vm_acquire(&request->project);
    return 0;
}

int request_choose_folder(struct request *request, struct error *error)
{
    if (json_at(request->message, "workspace"))
        return error_set(error, ERROR_USAGE, "`%s` is for a project's own folder, not a workspace",
                         json_text(request->message, "op"));
    AUTO_FREE char *folder = request_folder(request, error);
    if (!folder || forbidden_folders_check(folder, &request->task, error) < 0)
        return -1;
    struct error ignored;
    if (project_locate(folder, &request->task, &request->project, &ignored) < 0 ||
        !text_equal(request->project.path, folder)) {
        request->project = (struct project){0};
        text_store(request->project.path, sizeof(request->project.path), folder);
    }
    return 0;
}
