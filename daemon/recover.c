#include "daemon/recover.h"

#include "common/log.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "config/plan.h"
#include "daemon/control/settings.h"
#include "daemon/lifecycle/builder_vm.h"
#include "daemon/lifecycle/runtime.h"
#include "daemon/vm/vm.h"
#include "store/grants.h"
#include "store/home.h"
#include "store/runs.h"

/* From the trusted copy, since that may have changed since the machine started. */
static json_t *current_plan(const struct project *project, const json_t *settings,
                            struct error *error)
{
    char **environment = settings_environment(settings);
    const struct task task = {.cancel_fd = -1, .environment = environment};
    AUTO_TRUST struct trust trust = {0};
    json_t *plan = trust_read(project, &task, &trust, error) < 0
                       ? NULL
                       : plan_make(project, &trust.held, &task, error);
    settings_free_environment(environment);
    return plan;
}

/* What a power cut or a reboot left of a machine needs no stop, and must not show as one. */
static void clear_if_ended(const char *folder)
{
    const struct backend *backend = backend_with(BACKEND_AGENT);
    if (!backend || !file_exists(folder))
        return;
    struct error error;
    AUTO_CLOSE int hypervisor = backend->watch(folder, MACHINE_HYPERVISOR);
    if (hypervisor < 0 && backend->destroy(folder, &error) < 0)
        log_line("%s", error.message);
}

static void recover_project(const struct project *project)
{
    json_auto_t *record = NULL;
    const enum runtime_state state = runtime_read(project, &record);
    AUTO_FREE char *folder = job_machine_folder(project);
    json_t *facts =
        backend_find(json_text(record, "facts.plan.backend")) ? json_at(record, "facts") : NULL;
    if (state == RUNTIME_STOPPED || !facts) {
        clear_if_ended(folder);
        AUTO_VM struct vm *vm = file_exists(folder) ? vm_acquire(project) : NULL;
        if (vm)
            vm_resume(vm, NULL, false);
        return;
    }
    struct error error;
    json_auto_t *grants = grants_read(project, &error);
    json_auto_t *plan = grants ? current_plan(project, json_at(record, "settings"), &error) : NULL;
    if (!plan) {
        log_line("%s has no network until its next `yard up`: %s", project->path, error.message);
        plan = json_deep_copy(json_at(facts, "plan"));
        json_object_set_new(plan, "network", json_pack("{ss ss}", "mode", "none", "reach", "none"));
        json_object_del(plan, "ssh");
    }
    AUTO_VM struct vm *vm = vm_acquire(project);
    vm_configure(vm, plan, grants, json_at(record, "settings"));
    if (state == RUNTIME_SLEEPING && file_exists(folder))
        backend_of(json_at(facts, "plan"))->destroy(folder, &error);
    vm_resume(vm, facts, state == RUNTIME_SLEEPING);
}

/* A builder, a run's machine, or a machine whose project is gone. */
static int clear_machine(void *context, const char *folder, const char *name)
{
    (void)context;
    struct error error;
    struct project project;
    AUTO_FREE char *path = path_join(folder, name);
    const bool stray = text_starts(name, BUILDER_VM_PREFIX) ||
                       (text_starts(name, "m-") && project_by_id(name + 2, &project, &error) < 0);
    const struct backend *backend = backend_with(BACKEND_AGENT);
    if (stray && backend && backend->destroy(path, &error) < 0)
        log_line("%s", error.message);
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
    file_each(home_places()->run, clear_machine, NULL);
    file_each(home_projects(), clear_leftover, NULL);
    runs_close_abandoned();
    json_auto_t *projects = project_list();
    for (size_t i = 0; i < json_array_size(projects); i++) {
        struct project project;
        project_from_json(json_array_get(projects, i), &project);
        recover_project(&project);
    }
}
