#include "daemon/control/vm/clients.h"

#include "common/logins.h"
#include "model/client_variables.h"
#include "store/marks.h"

/* A VM that does not run is expected to start as it last did, which is all that the hook knows. */
static bool has_builder(const struct request *request)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    if (!status.facts)
        return marks_has(&request->project, MARK_BUILDER);
    /* An older yard may have started the VM, and it keeps no marks. */
    struct error ignored;
    marks_set(&request->project, MARK_BUILDER, status.facts->has_builder, &ignored);
    return status.facts->has_builder;
}

static bool must_unset(const struct request *request, const struct client_variable *variable)
{
    if (variable->kind == VARIABLE_RIVAL)
        return task_getenv(&request->task, variable->name) != NULL;
    if (variable->kind != VARIABLE_LOGINS_FOLDER && variable->kind != VARIABLE_LOGINS_FILE)
        return false;
    return request->plan->registry_logins == LOGINS_OF_HOST &&
           logins_is_projects(json_text(request->settings, "DOCKER_CONFIG"));
}

int clients_describe(struct request *request, struct error *error)
{
    AUTO_FREE char *socket = project_socket(&request->project);
    AUTO_FREE char *logins = request->plan->registry_logins == LOGINS_OF_HOST
                                 ? NULL
                                 : project_owners_file(&request->project, LOGINS_FOLDER);
    if (logins && logins_prepare(logins, &request->task, error) < 0)
        return -1;
    const struct client_setup setup = {
        .socket = socket, .logins = logins, .has_builder = has_builder(request)};
    json_t *variables = client_variables_for(&setup);
    for (const struct client_variable *variable = client_variables; variable->name; variable++)
        if (must_unset(request, variable))
            json_object_set_new(variables, variable->name, json_null());
    json_object_set_new(request->result, "variables", variables);
    json_object_set_new(request->result, "socket", json_string(socket));
    json_object_set_new(request->result, "project", project_describe(&request->project));
    return 0;
}

void clients_mention_logins(const struct request *request)
{
    if (request->plan->registry_logins == LOGINS_OF_HOST || !logins_user_has_any(&request->task))
        return;
    if (marks_first_time(&request->project, "told-of-logins"))
        task_report(&request->task, TASK_NOTICE,
                    "your own registry logins are not in use in this project; run `docker login` "
                    "here, or set `registryLogins: host` in yard.yaml");
}
