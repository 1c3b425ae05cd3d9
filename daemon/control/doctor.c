/* `yard doctor`: the host's findings, and then a real VM. */
#include "common/advice.h"
#include "common/os/file.h"
#include "common/text.h"
#include "daemon/config/plan.h"
#include "daemon/control/operations.h"
#include "daemon/host/diagnosis.h"
#include "daemon/host/findings.h"
#include "daemon/store/data_disk.h"
#include "daemon/store/runs.h"

#define TRIAL "trial VM"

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

/* The plan's image and size, so that `up` can use the same template; and nothing else of it. */
static json_t *plan_trial(const json_t *plan, const struct project *project)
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

/* Starts a throwaway VM on an empty folder. `facts` gets those of the running machine. */
static int run_trial(const struct request *request, const json_t *plan, json_t **facts,
                     struct error *error)
{
    struct project project = {.disposable = true};
    text_store(project.id, sizeof(project.id), digest_random(PROJECT_ID_LENGTH).text);
    AUTO_FREE char *folder = project_file(&project, "trial");
    text_store(project.path, sizeof(project.path), folder);
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;

    json_auto_t *trial = plan_trial(plan, &project);
    AUTO_VM struct vm *vm = vm_acquire(&project);
    vm_configure(vm, trial, NULL, request->settings);
    const int result = vm_pursue(vm, VM_UP, &request->task, error);
    json_auto_t *known = vm_describe(vm);
    *facts = json_incref(json_at(known, "facts"));

    struct error ignored;
    vm_pursue(vm, VM_REMOVE, NULL, &ignored);
    runs_remove(project.id, &ignored);
    return result;
}

static void examine_trial(const struct request *request, const json_t *plan, json_t *findings)
{
    struct error failure;
    json_auto_t *facts = NULL;
    if (run_trial(request, plan, &facts, &failure) < 0) {
        advice_add_finding(findings, TRIAL, FINDING_PROBLEM, failure.message,
                           *failure.hint ? failure.hint
                                         : "`yard up` fails in the same way until this is mended");
        diagnosis_explain(plan, &failure, findings, &request->task);
        return;
    }
    AUTO_FREE char *detail =
        text_format("it started %s, with accelerator %s and tier %s", json_text(facts, "start"),
                    json_text(facts, "accel"), json_text(facts, "isolation.tier"));
    advice_add_finding(findings, TRIAL, FINDING_OK, detail, NULL);
}

/* The trial has none of the project's own packages, scripts or data. */
static void examine_last_start(const struct request *request, json_t *findings)
{
    json_auto_t *known = request->vm ? vm_describe(request->vm) : NULL;
    if (!text_equal(json_text(known, "state"), "failed"))
        return;
    AUTO_FREE char *detail = text_format("it has failed: %s", json_text(known, "reason"));
    advice_add_finding(findings, "this project's VM", FINDING_WARNING, detail,
                       "run `yard up` again; `yard logs` shows more");
}

int operation_doctor(struct request *request, struct error *error)
{
    json_auto_t *on_config = json_array();
    json_auto_t *plan = choose_plan(request, on_config, error);
    if (!plan)
        return -1;
    json_t *findings = findings_gather(plan, &request->task);
    if (!findings_first_problem(findings) && backend_can(backend_of(plan), BACKEND_AGENT))
        examine_trial(request, plan, findings);
    json_array_extend(findings, on_config);
    examine_last_start(request, findings);
    json_object_set_new(request->result, "backend", json_string(backend_of(plan)->name));
    return json_object_set_new(request->result, "findings", findings);
}
