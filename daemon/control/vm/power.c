/* Starting, stopping and removing. */
#include <pthread.h>

#include "daemon/boot/template_maker.h"
#include "daemon/control/operations.h"
#include "daemon/control/policy/protections.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/vm/clients.h"
#include "daemon/control/vm/workspaces.h"
#include "daemon/host/findings.h"
#include "daemon/host/vpn_check.h"
#include "daemon/job/runtime.h"
#include "store/workspaces.h"

static void tell_notices(const struct request *request)
{
    AUTO_TEXT_LIST struct text_list notices = {0};
    planning_mention_notices(request);
    text_list_add_all(&notices, &request->plan->limits);
    const char *misgiving = findings_judge_folder(request->project.path);
    if (misgiving)
        text_list_add(&notices, misgiving);
    for (size_t i = 0; i < notices.count; i++)
        task_report(&request->task, TASK_NOTICE, "%s", notices.items[i]);
}

static void add_outcome(const struct request *request)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(request->vm, &status);
    const struct vm_facts *facts = status.facts;
    const bool on_image = facts && *facts->image.id;
    json_t *result = request->result;
    json_object_set_new(result, "state", json_string(vm_state_name(status.state)));
    json_object_set_new(result, "backend", json_string(request->plan->backend));
    json_object_set_new(result, "accel",
                        on_image ? json_string(accelerator_names[facts->accelerator])
                                 : json_null());
    if (facts)
        json_object_set_new(result, "start", json_string(vm_facts_start_name(facts)));
}

int power_up(struct request *request, struct error *error)
{
    if (planning_refresh(request, PLANNING_CHOOSE_VARIABLES, error) < 0)
        return -1;
    if (planning_require_secrets(request, error) < 0)
        return -1;
    tell_notices(request);
    task_report(&request->task, TASK_TRACE, "host: making the plan");
    AUTO_VPN_CHECK struct vpn_check *vpn = vpn_check_begin(request->plan);
    const bool restarts = json_flag(request->message, "restart");
    if (protections_check_ahead(request, restarts, error) < 0)
        return -1;
    if (restarts && runtime_check(&request->project, error) < 0)
        return -1;
    if (restarts && vm_pursue(request->vm, VM_STOP, &request->task, error) < 0)
        return -1;
    const enum vm_goal goal = json_flag(request->message, "cold") ? VM_COLD : VM_UP;
    if (vm_pursue(request->vm, goal, &request->task, error) < 0)
        return -1;
    if (clients_describe(request, error) < 0)
        return -1;
    clients_mention_logins(request);
    vpn_check_mention(vpn, &request->task);
    planning_mention_restart(request);
    add_outcome(request);
    return protections_check(request, error);
}

int operation_up(struct request *request, struct error *error)
{
    return request_locate(request, error) < 0 ? -1 : power_up(request, error);
}

int operation_env(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    if (planning_refresh(request, PLANNING_LENIENT | PLANNING_CHOOSE_VARIABLES, error) < 0)
        return -1;
    const enum vm_state state = vm_read_state(request->vm);
    if (state == STATE_STOPPED || state == STATE_FAILED)
        task_report(&request->task, TASK_NOTICE, "the VM is not running; `yard up` starts it");
    if (protections_check(request, error) < 0)
        return -1;
    return clients_describe(request, error);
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
    AUTO_PROJECTS struct project_list projects = project_list();
    const size_t count = projects.count;
    AUTO_FREE struct stop *stops = memory_new((count + 1) * sizeof(*stops));
    for (size_t i = 0; i < count; i++) {
        struct stop *stop = &stops[i];
        stop->project = projects.items[i];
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
    template_maker_cancel_all();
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

int operation_sleep(struct request *request, struct error *error)
{
    if (request_locate_known(request, error) < 0)
        return -1;
    if (request_require(request, CAPABILITY_AGENT, "sleep", error) < 0)
        return -1;
    return vm_pursue(request->vm, VM_SLEEP_NOW, &request->task, error);
}

int operation_rm(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0)
        return -1;
    if (!request->vm)
        return 0;
    AUTO_WORKSPACE_BAN struct workspace_ban *ban = workspaces_ban_new(&request->project);
    if (workspaces_check_removal(request, error) < 0)
        return -1;
    return vm_pursue(request->vm, VM_REMOVE, &request->task, error);
}
