/* `yard doctor`: the host's findings, and then a real VM. */
#include <stdlib.h>

#include "backends/registry.h"
#include "common/advice.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/text.h"
#include "config/config.h"
#include "daemon/control/operations.h"
#include "daemon/control/request/planning.h"
#include "daemon/host/findings.h"
#include "daemon/host/vpn_check.h"
#include "store/data_disk.h"
#include "store/runs.h"

/* A config that still needs approval must not choose an image for the trial. */
static bool awaits_trust(const struct request *request)
{
    struct error ignored;
    AUTO_TRUST struct trust trust = {0};
    if (trust_read(&request->project, &request->task, &trust, &ignored) < 0)
        return true;
    return trust_config_differs(&trust) && !trust.held.text && !trust.harmless;
}

static bool has_usable_config(struct request *request, json_t *findings)
{
    struct error problem;
    if (request_locate(request, &problem) < 0)
        return false;
    if (planning_refresh(request, PLANNING_DRY, &problem) < 0) {
        const char *fix =
            *problem.hint ? problem.hint : "correct it; `man yard.yaml` has every key";
        advice_add_finding(findings, "config", FINDING_PROBLEM, problem.message, fix);
        return false;
    }
    if (!awaits_trust(request))
        return true;
    advice_add_finding(findings, "config", FINDING_WARNING,
                       "yard.yaml is not trusted yet, so `yard up` will ask for that",
                       "read it, then run `yard trust`");
    return false;
}

static void set_backend(struct plan *plan, const char *name)
{
    free(plan->backend);
    plan->backend = text_copy(name);
}

/* Outside a project, and in one whose config cannot be used, it goes by the user's own settings. */
static const struct plan *choose_plan(struct request *request, json_t *findings,
                                      struct error *error)
{
    if (has_usable_config(request, findings))
        return plan_hold(request->plan);
    struct plan *plan = config_baseline(&request->task, error);
    if (plan && request->plan)
        set_backend(plan, request->plan->backend);
    return plan;
}

/* The plan's image and size, so that `up` can use the same template, on an empty folder. */
static struct plan *plan_empty_trial(const struct plan *plan, const struct project *project)
{
    struct plan *trial = plan_new();
    trial->project = *project;
    set_backend(trial, plan->backend);
    trial->accelerator = plan->accelerator;
    trial->minimum_isolation = plan->minimum_isolation;
    trial->cpus = plan->cpus;
    trial->memory = plan->memory;
    trial->disk = DATA_DISK_DEFAULT;
    for (size_t i = 0; i < plan->images.count; i++) {
        const struct image_source *source = &plan->images.items[i];
        image_sources_add(&trial->images, source->location, source->arch, source->digest);
    }
    share_list_add(&trial->shares, project->path, true);
    return trial;
}

/* Caller frees. */
static char *describe_start(struct vm *vm)
{
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(vm, &status);
    const struct vm_facts *facts = status.facts;
    if (!facts)
        return text_copy("it started");
    return text_format("it started %s, with accelerator %s and tier %s", vm_facts_start_name(facts),
                       accelerator_names[facts->accelerator],
                       isolation_tier_names[facts->isolation.tier]);
}

/* Starts a throwaway VM, removes it, and adds a finding on how that went. */
static void run_trial(const struct request *request, const struct vm_throwaway *throwaway,
                      json_t *findings)
{
    static const char name[] = "trial VM";
    struct error failure;
    AUTO_VM struct vm *vm = vm_create_throwaway(throwaway);
    if (vm_pursue(vm, VM_UP, &request->task, &failure) < 0) {
        const char *fix = *failure.hint ? failure.hint
                                        : "fix the cause above, then run `yard doctor` again; "
                                          "until then, `yard up` fails in the same way";
        advice_add_finding(findings, name, FINDING_PROBLEM, failure.message, fix);
    } else {
        AUTO_FREE char *detail = describe_start(vm);
        advice_add_finding(findings, name, FINDING_OK, detail, NULL);
    }
    task_report(&request->task, TASK_PROGRESS, "Removing the trial VM");
    vm_pursue(vm, VM_REMOVE, NULL, &failure);
    runs_remove(throwaway->project->id, &failure);
}

/* With `as_project`, it has the project's packages, scripts and network, as `yard run` would. */
static int examine_trial(const struct request *request, const struct plan *plan, bool as_project,
                         json_t *findings, struct error *error)
{
    struct project project = project_throwaway(&request->project);
    AUTO_FREE char *empty = project_file(&project, "trial");
    if (file_make_folders(empty, 0700, error) < 0)
        return -1;
    if (!as_project)
        text_store(project.path, sizeof(project.path), empty);
    AUTO_PLAN struct plan *trial =
        as_project ? config_throwaway_plan(plan, true) : plan_empty_trial(plan, &project);
    AUTO_TEXT_LIST struct text_list environment = {0};
    environment_add_vector(&environment, request->task.environment);
    const struct vm_throwaway throwaway = {.project = &project,
                                           .plan = trial,
                                           .parent = as_project ? request->vm : NULL,
                                           .scope = policy_scope_of_run(trial, &environment)};
    run_trial(request, &throwaway, findings);
    return 0;
}

int operation_doctor(struct request *request, struct error *error)
{
    json_auto_t *on_project = json_array();
    AUTO_PLAN const struct plan *plan = choose_plan(request, on_project, error);
    if (!plan)
        return -1;
    const struct backend *backend = registry_for_plan(plan);
    AUTO_VPN_CHECK struct vpn_check *vpn = vpn_check_begin(plan);
    json_t *findings = findings_gather(plan, &request->task);
    vpn_check_add_finding(vpn, findings, &request->task);
    json_object_set_new(request->result, "backend", json_string(backend->name));
    json_object_set_new(request->result, "findings", findings);

    AUTO_STATUS struct vm_status status = {0};
    if (request->vm)
        vm_read_status(request->vm, &status);
    const bool has_failed = status.state == STATE_FAILED;
    if (has_failed)
        advice_add_finding(on_project, "the last start", FINDING_WARNING, status.reason,
                           "run `yard up` again; `yard logs` shows more");
    const bool can_try =
        !findings_first_problem(findings) && backend_can(backend, CAPABILITY_SNAPSHOTS);
    const bool as_project = has_failed && plan == request->plan;
    if (can_try && examine_trial(request, plan, as_project, findings, error) < 0)
        return -1;
    return json_array_extend(findings, on_project);
}
