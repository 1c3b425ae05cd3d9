/* `yard run`: one command in a VM that lives exactly as long as this request. */
#include <fcntl.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "config/plan.h"
#include "daemon/channel/session_recorder.h"
#include "daemon/control/operations.h"
#include "daemon/control/server.h"
#include "model/policy.h"
#include "store/data_disk.h"
#include "store/grants.h"
#include "store/home.h"
#include "store/runs.h"
#include "store/snapshots.h"

#define OUTPUT_LIMIT (4 * MIB)
#define RESULTS_LIMIT (256 * MIB)

enum {
    TIMED_OUT_STATUS = 124,
    RESULTS_MS = 300000
};

struct run {
    struct request *request;
    struct project project;
    struct vm *vm;
    json_t *plan, *record;
    struct session_recorder recorder;
};

static int narrow_network(const struct request *request, json_t *plan, struct error *error)
{
    const char *wanted = json_text(request->message, "network"),
               *trusted = json_text(plan, "network.mode");
    if (!*wanted)
        return 0;
    if (!text_equal(policy_mode_names[policy_mode_parse(wanted)], wanted))
        return error_set(error, ERROR_USAGE, "\"%s\" is not one of none, allowlist, public, open",
                         wanted);
    if (policy_mode_parse(wanted) > policy_mode_parse(trusted))
        return error_set(error, ERROR_USAGE,
                         "the project's network is %s, and a run can only narrow it", trusted);
    if (text_equal(wanted, "none"))
        json_array_clear(json_at(plan, "network.hostPorts"));
    return json_object_update_new(json_at(plan, "network"),
                                  json_pack("{ss ss}", "mode", wanted, "reach", wanted));
}

static int make_plan(struct run *run, struct error *error)
{
    run->plan = plan_throwaway(run->request->plan, !json_flag(run->request->message, "write"));
    if (backend_require(backend_of(run->plan), BACKEND_SNAPSHOTS, "`yard run`", error) < 0)
        return -1;
    return narrow_network(run->request, run->plan, error);
}

static int open_record(struct run *run, json_t *grants, struct error *error)
{
    const json_t *message = run->request->message, *plan = run->plan;
    AUTO_FREE char *scratch = project_file(&run->project, "");
    json_t *variables = json_deep_copy(json_at(plan, "passEnv"));
    json_array_extend(variables, json_at(message, "variables"));
    json_t *posture = json_pack(
        "{sO sO sO sO s{sO sO sO sO}}", "backend", json_at(plan, "backend"), "cpus",
        json_at(plan, "cpus"), "memory", json_at(plan, "memory"), "shares", json_at(plan, "shares"),
        "network", "mode", json_at(plan, "network.mode"), "allow", json_at(plan, "network.allow"),
        "hostPorts", json_at(plan, "network.hostPorts"), "grants", grants);
    run->record = json_pack("{ss sO ss ss sO? so so sO?}", "id", run->project.id, "project",
                            json_at(plan, "project"), "started", clock_stamp().text, "outcome",
                            "running", "command", json_at(message, "command"), "variables",
                            variables, "posture", posture, "from", json_at(message, "from"));
    return file_make_folders(scratch, 0700, error) < 0
               ? -1
               : runs_write(run->project.id, run->record, error);
}

static int collect_results(const struct run *run, struct error *error)
{
    static const char script[] = GUEST_SCRIPTS "/copy";
    AUTO_FREE char *archive = project_file(&run->project, "results.tar");
    AUTO_FREE char *target = runs_file(run->project.id, "results");
    AUTO_FREE char *helper = places_program("yard-tar");
    AUTO_CLOSE int fd = open(archive, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const struct guest guest = vm_guest(run->vm, NULL, GUEST_CALL_MS);
    const struct guest_command pack = {.arguments = PROGRAM_ARGUMENTS(script, "out", GUEST_RESULTS),
                                       .as_root = true,
                                       .timeout_ms = RESULTS_MS,
                                       .output_fd = fd,
                                       .output_limit = RESULTS_LIMIT};
    if (guest_run(&guest, &pack, error) < 0 ||
        program_run(
            &(struct program){.arguments = PROGRAM_ARGUMENTS(helper, "unpack", target, archive)},
            NULL, error) < 0)
        return error_wrap(error, "the results were not kept");
    return 0;
}

static int supervise(struct run *run, struct error *error)
{
    static const char *const outcomes[] = {[RECORDER_EXITED] = "exited",
                                           [RECORDER_TIMED_OUT] = "timed-out",
                                           [RECORDER_CLIENT_LEFT] = "interrupted",
                                           [RECORDER_FAILED] = "failed"};
    struct request *request = run->request;
    const struct guest guest = vm_guest(run->vm, NULL, GUEST_CALL_MS);
    const uint64_t seconds = json_count(request->message, "seconds");
    AUTO_FREE char *output_path = runs_file(run->project.id, "output");
    AUTO_CLOSE int output = open(output_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    AUTO_CLOSE int session = output < 0 ? error_errno(error, "cannot write %s", output_path)
                                        : guest_open_session(&guest, error);
    if (session < 0)
        return -1;
    request_offer_session(request, json_at(run->plan, "shares"));
    json_object_set_new(request->result, "run", json_string(run->project.id));
    server_answer(request);

    run->recorder = (struct session_recorder){
        .client = request->fd,
        .guest = session,
        .copy = output,
        .copy_limit = OUTPUT_LIMIT,
        .deadline = seconds && seconds < UINT32_MAX ? clock_now() + (int64_t)seconds * 1000 : 0};
    const enum session_recorder_outcome outcome = session_recorder_run(&run->recorder, error);
    memory_close_at(&session);
    run->recorder.status = outcome == RECORDER_TIMED_OUT ? TIMED_OUT_STATUS : run->recorder.status;
    json_object_set_new(run->record, "outcome", json_string(outcomes[outcome]));
    json_object_set_new(run->record, "output_cut", json_boolean(run->recorder.cut));
    if (outcome == RECORDER_CLIENT_LEFT || outcome == RECORDER_FAILED)
        return outcome == RECORDER_FAILED ? -1 : 0;
    json_object_set_new(run->record, "status", json_integer(run->recorder.status));
    return collect_results(run, error);
}

static int perform(struct run *run, const char *snapshot, json_t *grants, struct error *error)
{
    struct request *request = run->request;
    vm_configure(run->vm, run->plan, grants, request->settings);
    if ((snapshot && data_disk_stack(&run->project, snapshot, &request->task, error) < 0) ||
        vm_pursue(run->vm, VM_WAKE, &request->task, error) < 0)
        return -1;
    json_auto_t *known = vm_describe(run->vm);
    json_object_set(run->record, "isolation", json_at(known, "facts.isolation"));
    return supervise(run, error);
}

static void close_record(const struct run *run, const struct error *failure)
{
    struct error ignored;
    json_object_set_new(run->record, "egress", vm_net_log(run->vm, 0));
    vm_pursue(run->vm, VM_REMOVE, NULL, &ignored);
    json_object_set_new(run->record, "ended", json_string(clock_stamp().text));
    if (failure)
        json_object_set_new(run->record, "error", json_printable(failure->message));
    if (text_equal(json_text(run->record, "outcome"), "running"))
        json_object_set_new(run->record, "outcome", json_string("failed"));
    runs_write(run->project.id, run->record, &ignored);
    runs_prune(run->project.path);
}

int operation_run(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0 || request_plan(request, REQUEST_STRICT, error) < 0)
        return -1;
    const char *from = json_text(request->message, "from");
    AUTO_FREE char *snapshot = *from ? snapshots_find(&request->project, from, error) : NULL;
    json_auto_t *grants = *from && !snapshot ? NULL : grants_read(&request->project, error);
    struct run run = {.request = request, .project = request->project};
    run.project.disposable = true;
    text_store(run.project.id, sizeof(run.project.id), digest_random(PROJECT_ID_LENGTH).text);

    int result = !grants || make_plan(&run, error) < 0 ? -1 : open_record(&run, grants, error);
    if (result == 0) {
        run.vm = vm_acquire(&run.project);
        result = perform(&run, snapshot, grants, error);
        close_record(&run, result < 0 ? error : NULL);
    }
    if (request->answered)
        session_recorder_finish(&run.recorder, result < 0 ? error : NULL);
    vm_release_at(&run.vm);
    json_decref(run.plan);
    json_decref(run.record);
    return result;
}
