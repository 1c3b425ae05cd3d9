#include "daemon/recover.h"

#include <string.h>

#include "backends/calls.h"
#include "backends/ownership.h"
#include "backends/registry.h"
#include "common/log.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/job/runtime.h"
#include "daemon/job/vm_address.h"
#include "daemon/review/recovery.h"
#include "daemon/vm/vm.h"
#include "store/grants.h"
#include "store/home.h"
#include "store/runs.h"

static void stop_remains(const struct backend *backend, const struct vm_address *address)
{
    struct error error;
    if (backend_stop(backend, &address->vm, NULL, &error) < 0)
        log_line("%s", error.message);
}

/* What a power cut or a reboot left of a VM needs no stop, and must not show as one. */
static void clear_if_ended(const struct backend *backend, const struct vm_address *address)
{
    if (!backend->events || !file_exists(address->run_folder))
        return;
    AUTO_CLOSE int hypervisor = backend->events->watch(&address->vm, PART_HYPERVISOR);
    if (hypervisor < 0)
        stop_remains(backend, address);
}

/* A start or a stop was under way if the run folder is still there. */
static void recover_stopped(const struct project *project)
{
    const struct backend *backend = ownership_backend(project, NULL);
    struct vm_address address;
    vm_address_of_project(&address, project, backend, NULL);
    clear_if_ended(backend, &address);
    if (!file_exists(address.run_folder))
        return;
    AUTO_VM struct vm *vm = vm_acquire(project);
    vm_resume_stopping(vm);
}

/* From the trusted copy, since that may have changed since the VM started. */
static struct plan *current_plan(const struct project *project, const struct runtime *runtime,
                                 struct grant_list *grants, struct error *error)
{
    const struct task task = {.cancel_fd = -1, .environment = runtime->environment.items};
    AUTO_TRUSTED struct trusted trusted = {0};
    if (grants_read(project, grants, error) < 0 || trusted_read(project, &trusted, error) < 0)
        return NULL;
    return config_plan(project, &trusted, &task, error);
}

static void restore_policy(const struct project *project, const struct runtime *runtime,
                           const struct vm *vm)
{
    AUTO_POLICY_LOCK struct live_policy *locked = live_policy_lock(vm_policy(vm));
    AUTO_GRANTS struct grant_list grants = {0};
    struct error error;
    AUTO_PLAN struct plan *plan = current_plan(project, runtime, &grants, &error);
    if (!plan) {
        log_line("%s has no network until its next `yard up`: %s", project->path, error.message);
        plan = plan_without_network(runtime->facts->plan);
    }
    const struct policy_change change = {.plan = plan,
                                         .grants = &grants,
                                         .environment = &runtime->environment,
                                         .environment_is_chosen = true};
    live_policy_publish(locked, &change, NULL);
}

static void recover_in_use(const struct project *project, const struct runtime *runtime)
{
    AUTO_VM struct vm *vm = vm_acquire(project);
    restore_policy(project, runtime, vm);
    if (runtime->state == RUNTIME_RUNNING) {
        vm_resume_running(vm, runtime->facts);
        return;
    }
    const struct backend *backend = registry_for_plan(runtime->facts->plan);
    struct vm_address address;
    vm_address_of_project(&address, project, backend, runtime->facts->ticket);
    if (file_exists(address.run_folder))
        stop_remains(backend, &address);
    vm_resume_sleeping(vm);
}

static void leave_alone(const struct project *project, const struct error *error)
{
    AUTO_VM struct vm *vm = vm_acquire(project);
    AUTO_FREE char *reason = text_format("%s; %s", error->message, error->hint);
    log_line("%s", reason);
    vm_resume_unknown(vm, reason);
}

static void recover_project(const struct project *project)
{
    AUTO_RUNTIME struct runtime runtime = {0};
    struct error error;
    if (project_check_record(project, &error) < 0 || runtime_read(project, &runtime, &error) < 0)
        leave_alone(project, &error);
    else if (runtime.state == RUNTIME_STOPPED)
        recover_stopped(project);
    else
        recover_in_use(project, &runtime);
}

/* A builder, a throwaway VM, or a VM whose project is gone. */
static int clear_stray_vm(void *context, const char *folder, const char *name)
{
    (void)context;
    (void)folder;
    const bool has_no_project =
        text_starts(name, VM_FOLDER_PREFIX) && !project_exists(name + strlen(VM_FOLDER_PREFIX));
    if (!has_no_project && !text_starts(name, BUILDER_FOLDER_PREFIX))
        return 0;
    struct vm_address address;
    vm_address_of_folder(&address, name);
    for (const struct backend *const *backend = registry_all(); *backend; backend++)
        if (backend_can(*backend, CAPABILITY_AGENT))
            stop_remains(*backend, &address);
    return 0;
}

static int clear_leftover(void *context, const char *folder, const char *name)
{
    (void)context;
    struct error ignored;
    AUTO_FREE char *path = path_join(folder, name);
    if (text_ends(name, ".removed") || text_ends(name, ".draft"))
        file_remove_tree(path, &ignored);
    return 0;
}

void recover_all(void)
{
    file_each(home_places()->run, clear_stray_vm, NULL);
    file_each(home_projects(), clear_leftover, NULL);
    runs_close_abandoned();
    AUTO_PROJECTS struct project_list projects = project_list();
    for (size_t i = 0; i < projects.count; i++) {
        recover_project(&projects.items[i]);
        if (!project_is_workspace(&projects.items[i]))
            review_recover(&projects.items[i], NULL);
    }
}
