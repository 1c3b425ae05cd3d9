/* Starting, stopping and removing. */
#include <pthread.h>

#include "common/os/path.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/host/findings.h"
#include "store/home.h"
#include "store/logins.h"
#include "store/owner.h"

/* A null value means that the variable must be unset, since it would win over yard's. */
static int add_variables(struct request *request, struct error *error)
{
    static const char *const overriding[] = {"DOCKER_CONTEXT", "DOCKER_TLS_VERIFY",
                                             "CONTAINER_CONNECTION"};
    AUTO_FREE char *socket = project_socket(&request->project);
    /* docs/engine.md says why each is needed. */
    json_t *variables =
        json_pack("{ss+ ss+ ss ss ss ss}", "CONTAINER_HOST", "unix://", socket, "DOCKER_HOST",
                  "unix://", socket, "DOCKER_BUILDKIT", "0", "COMPOSE_BAKE", "false",
                  "TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE", "/var/run/docker.sock",
                  "TESTCONTAINERS_HOST_OVERRIDE", "localhost");
    json_object_set_new(request->result, "variables", variables);
    json_object_set_new(request->result, "socket", json_string(socket));
    json_object_set_new(request->result, "project", project_describe(&request->project));
    for (size_t i = 0; i < COUNT_OF(overriding); i++)
        if (task_getenv(&request->task, overriding[i]))
            json_object_set_new(variables, overriding[i], json_null());

    if (text_equal(json_text(request->plan, "registryLogins"), "host")) {
        if (path_below(home_projects(), json_text(request->settings, "DOCKER_CONFIG"))) {
            json_object_set_new(variables, "DOCKER_CONFIG", json_null());
            json_object_set_new(variables, "REGISTRY_AUTH_FILE", json_null());
        }
        return 0;
    }
    AUTO_FREE char *logins = logins_prepare(&request->project, &request->task, error);
    if (!logins)
        return -1;
    json_object_set_new(variables, "DOCKER_CONFIG", json_string(logins));
    return json_object_set_new(variables, "REGISTRY_AUTH_FILE",
                               json_sprintf("%s/config.json", logins));
}

int operation_up(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0 || request_plan(request, REQUEST_STRICT, error) < 0)
        return -1;
    json_auto_t *notices = json_deep_copy(json_at(request->plan, "notices"));
    json_array_extend(notices, json_at(request->plan, "limits"));
    json_array_append_new(notices, json_string(findings_judge_folder(request->project.path)));
    for (size_t i = 0; i < json_array_size(notices); i++)
        task_report(&request->task, TASK_NOTICE, "%s", json_text_item(notices, i));
    if (json_flag(request->message, "restart") &&
        vm_pursue(request->vm, VM_STOP, &request->task, error) < 0)
        return -1;
    if (add_variables(request, error) < 0 ||
        vm_pursue(request->vm, json_flag(request->message, "cold") ? VM_COLD : VM_UP,
                  &request->task, error) < 0)
        return -1;
    request_mention_restart(request);
    json_auto_t *vm = vm_describe(request->vm);
    json_object_set(request->result, "state", json_at(vm, "state"));
    json_object_set(request->result, "backend", json_at(request->plan, "backend"));
    json_object_set(request->result, "accel",
                    json_at(vm, "facts.accel") ? json_at(vm, "facts.accel") : json_null());
    json_object_set(request->result, "start", json_at(vm, "facts.start"));
    return 0;
}

int operation_env(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0 ||
        request_plan(request, REQUEST_LENIENT, error) < 0)
        return -1;
    json_auto_t *vm = vm_describe(request->vm);
    const char *state = json_text(vm, "state");
    if (text_equal(state, "stopped") || text_equal(state, "failed"))
        task_report(&request->task, TASK_NOTICE, "the VM is not running; `yard up` starts it");
    return add_variables(request, error);
}

struct stop {
    struct project project;
    const struct task *task;
    pthread_t thread;
    bool has_thread;
    int result;
    struct error error;
};

static void *stop_one(void *context)
{
    struct stop *stop = context;
    AUTO_VM struct vm *vm = vm_acquire(&stop->project);
    stop->result = vm_pursue(vm, VM_STOP, stop->task, &stop->error);
    return NULL;
}

/* All at once, since a host that shuts down does not wait long. */
static int stop_all(const struct request *request, struct error *error)
{
    json_auto_t *projects = project_list();
    const size_t count = json_array_size(projects);
    AUTO_FREE struct stop *stops = memory_new((count + 1) * sizeof(*stops));
    for (size_t i = 0; i < count; i++) {
        struct stop *stop = &stops[i];
        project_from_json(json_array_get(projects, i), &stop->project);
        stop->task = &request->task;
        stop->has_thread = pthread_create(&stop->thread, NULL, stop_one, stop) == 0;
        if (!stop->has_thread)
            stop_one(stop);
    }
    int result = 0;
    for (size_t i = 0; i < count; i++) {
        if (stops[i].has_thread)
            pthread_join(stops[i].thread, NULL);
        if (stops[i].result < 0)
            result = error_fail(error, "%s: %s", stops[i].project.path, stops[i].error.message);
    }
    return result;
}

int operation_down(struct request *request, struct error *error)
{
    if (json_flag(request->message, "all"))
        return stop_all(request, error);
    if (request_locate(request, error) < 0)
        return -1;
    return request->vm ? vm_pursue(request->vm, VM_STOP, &request->task, error) : 0;
}

int operation_rm(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    return request->vm ? vm_pursue(request->vm, VM_REMOVE, &request->task, error) : 0;
}
