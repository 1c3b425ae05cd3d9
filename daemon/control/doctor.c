/* `yard doctor`: the host's findings, and then a real VM. */
#include "common/advice.h"
#include "common/os/file.h"
#include "common/text.h"
#include "config/plan.h"
#include "daemon/control/operations.h"
#include "daemon/host/findings.h"
#include "store/data_disk.h"
#include "store/grants.h"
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

/* Outside a project, and in one whose config cannot be used, it goes by the user's own settings. */
static json_t *choose_plan(struct request *request, json_t *findings, struct error *error)
{
    struct error problem;
    const bool in_project = request_locate(request, &problem) == 0;
    if (in_project && request_plan(request, REQUEST_DRY, &problem) < 0)
        advice_add_finding(findings, "config", FINDING_PROBLEM, problem.message,
                           *problem.hint ? problem.hint
                                         : "correct it; `man yard.yaml` has every key");
    else if (in_project && awaits_trust(request))
        advice_add_finding(findings, "config", FINDING_WARNING,
                           "yard.yaml is not trusted yet, so `yard up` will ask for that",
                           "read it, then run `yard trust`");
    else if (in_project)
        return json_incref(request->plan);

    json_auto_t *plan = plan_baseline(error);
    if (!plan || plan_apply_variables(plan, &request->task, error) < 0)
        return NULL;
    if (request->plan)
        json_object_set(plan, "backend", json_at(request->plan, "backend"));
    return json_incref(plan);
}

/* The plan's image and size, so that `up` can use the same template, on an empty folder. */
static json_t *plan_empty_trial(const json_t *plan, const struct project *project)
{
    static const char *const kept[] = {"backend", "accel", "cpus", "memory", "isolation", "images"};
    json_t *trial =
        json_pack("{so sI s{ss ss} s[{ss sb}] s{s[]}}", "project", project_describe(project),
                  "disk", (json_int_t)DATA_DISK_DEFAULT, "network", "mode", "none", "reach", "none",
                  "shares", "path", project->path, "writable", true, "share", "guestOnly");
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        json_object_set(trial, kept[i], json_at(plan, kept[i]));
    return trial;
}

/* Starts a throwaway VM, removes it, and adds a finding on how that went. */
static void run_trial(const struct request *request, const struct project *project, json_t *plan,
                      json_t *grants, json_t *findings)
{
    static const char name[] = "trial VM";
    struct error failure;
    AUTO_VM struct vm *vm = vm_acquire(project);
    vm_configure(vm, plan, grants, request->settings);
    if (vm_pursue(vm, VM_UP, &request->task, &failure) < 0) {
        advice_add_finding(findings, name, FINDING_PROBLEM, failure.message,
                           *failure.hint ? failure.hint
                                         : "`yard up` fails in the same way until this is mended");
    } else {
        json_auto_t *known = vm_describe(vm);
        AUTO_FREE char *detail = text_format(
            "it started %s, with accelerator %s and tier %s", json_text(known, "facts.start"),
            json_text(known, "facts.accel"), json_text(known, "facts.isolation.tier"));
        advice_add_finding(findings, name, FINDING_OK, detail, NULL);
    }
    vm_pursue(vm, VM_REMOVE, NULL, &failure);
    runs_remove(project->id, &failure);
}

/* With `as_project`, it has the project's packages, scripts and network, as `yard run` would. */
static int examine_trial(const struct request *request, const json_t *plan, bool as_project,
                         json_t *findings, struct error *error)
{
    struct project project = request->project;
    project.disposable = true;
    text_store(project.id, sizeof(project.id), digest_random(PROJECT_ID_LENGTH).text);
    AUTO_FREE char *empty = project_file(&project, "trial");
    if (!as_project)
        text_store(project.path, sizeof(project.path), empty);
    json_auto_t *trial = as_project ? plan_throwaway(plan, true) : plan_empty_trial(plan, &project);
    json_auto_t *grants = as_project ? grants_read(&request->project, error) : json_array();
    if (!grants || file_make_folders(empty, 0700, error) < 0)
        return -1;
    run_trial(request, &project, trial, grants, findings);
    return 0;
}

int operation_doctor(struct request *request, struct error *error)
{
    json_auto_t *on_project = json_array();
    json_auto_t *plan = choose_plan(request, on_project, error);
    if (!plan)
        return -1;
    json_t *findings = findings_gather(plan, &request->task);
    json_object_set_new(request->result, "backend", json_string(backend_of(plan)->name));
    json_object_set_new(request->result, "findings", findings);

    json_auto_t *known = request->vm ? vm_describe(request->vm) : NULL;
    const bool has_failed = text_equal(json_text(known, "state"), "failed");
    if (has_failed)
        advice_add_finding(on_project, "the last start", FINDING_WARNING,
                           json_text(known, "reason"),
                           "run `yard up` again; `yard logs` shows more");
    const bool can_try =
        !findings_first_problem(findings) && backend_can(backend_of(plan), BACKEND_AGENT);
    if (can_try &&
        examine_trial(request, plan, has_failed && plan == request->plan, findings, error) < 0)
        return -1;
    return json_array_extend(findings, on_project);
}
