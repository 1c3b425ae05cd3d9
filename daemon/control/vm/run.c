/* `yard run`: one command in a VM that lives exactly as long as this request. */
#include <fcntl.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/os/meter.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "config/config.h"
#include "daemon/channel/guest_command.h"
#include "daemon/channel/session_recorder.h"
#include "daemon/control/operations.h"
#include "daemon/control/policy/protections.h"
#include "daemon/control/request/answer.h"
#include "daemon/control/request/planning.h"
#include "daemon/control/vm/session_offer.h"
#include "daemon/egress/egress_report.h"
#include "daemon/review/run_capture.h"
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
    struct plan *plan;
    json_t *record;
    int64_t started; /* by clock_wall */
    struct session_recorder recorder;
    struct task ending; /* for the work after the command */
};

static int narrow_network(const struct request *request, struct plan_network *network,
                          struct error *error)
{
    const char *wanted = json_text(request->message, "network");
    const enum policy_mode mode = policy_mode_parse(wanted);
    if (!*wanted)
        return 0;
    if (!text_equal(policy_mode_names[mode], wanted))
        return error_set(error, ERROR_USAGE, "\"%s\" is not one of none, allowlist, public, open",
                         wanted);
    if (mode > network->mode)
        return error_set(error, ERROR_USAGE,
                         "the project's network is %s, and a run can only narrow it",
                         policy_mode_names[network->mode]);
    if (mode == POLICY_NONE)
        port_list_free(&network->host_ports);
    network->mode = mode;
    network->reach = mode;
    return 0;
}

static int make_plan(struct run *run, struct error *error)
{
    const struct request *request = run->request;
    run->plan = config_throwaway_plan(request->plan, !json_flag(request->message, "write"));
    if (request_require(request, CAPABILITY_SNAPSHOTS, "`yard run`", error) < 0)
        return -1;
    return narrow_network(request, &run->plan->network, error);
}

/* What the VM is given at its start. */
static json_t *posture_to_json(const struct plan *plan, const struct grant_list *grants)
{
    json_t *network = json_object();
    json_object_set_new(network, "mode", json_string(policy_mode_names[plan->network.mode]));
    json_object_set_new(network, "allow", text_list_to_json(&plan->network.allow));
    json_object_set_new(network, "hostPorts", port_list_to_json(&plan->network.host_ports));
    json_object_set_new(network, "grants", grant_list_to_json(grants));
    json_t *posture = json_object();
    json_object_set_new(posture, "backend", json_string(plan->backend));
    json_object_set_new(posture, "cpus", json_integer(plan->cpus));
    json_object_set_new(posture, "memory", json_integer((json_int_t)plan->memory));
    json_object_set_new(posture, "shares", share_list_to_json(&plan->shares));
    json_object_set_new(posture, "share", plan_share_to_json(plan));
    json_object_set_new(posture, "network", network);
    json_object_set_new(posture, "broker", plan_broker_to_json(plan));
    return posture;
}

static int open_record(struct run *run, struct error *error)
{
    const struct request *request = run->request;
    AUTO_GRANTS struct grant_list grants = {0};
    if (grants_read(&request->project, &grants, error) < 0)
        return -1;
    json_t *variables = text_list_to_json(&run->plan->pass_env);
    json_array_extend(variables, json_at(request->message, "variables"));
    run->record = json_pack("{sO? sO?}", "command", json_at(request->message, "command"), "from",
                            json_at(request->message, "from"));
    json_object_set_new(run->record, "id", json_string(run->project.id));
    json_object_set_new(run->record, "project", project_describe(&request->project));
    json_object_set_new(run->record, "started", json_string(clock_stamp().text));
    json_object_set_new(run->record, "outcome", json_string("running"));
    json_object_set_new(run->record, "changes",
                        json_pack("{sb ss}", "kept", false, "reason", "it did not reach its end"));
    json_object_set_new(run->record, "variables", variables);
    json_object_set_new(run->record, "posture", posture_to_json(run->plan, &grants));
    AUTO_FREE char *scratch = project_file(&run->project, "");
    if (file_make_folders(scratch, 0700, error) < 0)
        return -1;
    return runs_begin(run->record, error);
}

/* By now the connection is a session, so the news goes as a frame. */
static void tell_of_ending(void *context, enum task_news news, const char *text)
{
    struct run *run = context;
    const struct request *request = run->request;
    if (news == TASK_PROGRESS && request->answered && json_flag(request->message, "progress"))
        session_recorder_tell(&run->recorder, text);
}

static int collect_results(const struct run *run, struct error *error)
{
    static const char script[] = GUEST_SCRIPTS "/copy";
    AUTO_FREE char *archive = project_file(&run->project, "results.tar");
    AUTO_FREE char *target = runs_file(run->project.id, "results");
    AUTO_FREE char *helper = places_program("yard-tar");
    struct meter meter = {.task = &run->ending, .what = "Fetching the run's results"};
    meter_set(&meter, 0);
    AUTO_CLOSE int fd = open(archive, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    const struct guest guest = vm_guest(run->vm, NULL, GUEST_CALL_MS);
    const struct guest_command pack = {.arguments = PROGRAM_ARGUMENTS(script, "out", GUEST_RESULTS),
                                       .as_root = true,
                                       .timeout_ms = RESULTS_MS,
                                       .output_fd = fd,
                                       .output_limit = RESULTS_LIMIT,
                                       .output_meter = &meter};
    const struct program unpack = {.arguments =
                                       PROGRAM_ARGUMENTS(helper, "unpack", target, archive)};
    if (guest_run(&guest, &pack, error) < 0 || program_run(&unpack, NULL, error) < 0)
        return error_wrap(error, "the results were not kept");
    return 0;
}

/* Whatever comes of this, the run's own outcome stands. */
static void keep_changes(const struct run *run)
{
    const struct guest guest = vm_guest(run->vm, NULL, GUEST_CALL_MS);
    const struct run_capture capture = {.guest = &guest,
                                        .plan = run->plan,
                                        .run = &run->project,
                                        .started = run->started,
                                        .task = &run->ending};
    json_object_set_new(run->record, "changes", run_capture_changes(&capture));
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
    if (output < 0)
        return error_errno(error, "cannot write %s", output_path);
    AUTO_CLOSE int session = guest_open_session(&guest, error);
    if (session < 0)
        return -1;
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(run->vm, &status);
    if (!status.facts)
        return error_fail(error, "the VM stopped before the command could begin");
    session_offer(request, status.facts);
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
    if (outcome == RECORDER_CLIENT_LEFT)
        return 0;
    if (outcome == RECORDER_FAILED) {
        keep_changes(run);
        return -1;
    }
    json_object_set_new(run->record, "status", json_integer(run->recorder.status));
    const int result = collect_results(run, error);
    keep_changes(run);
    return result;
}

/* It follows the project's live policy, with this caller's proxy and SSH agent. */
static struct vm *create_vm(const struct run *run)
{
    AUTO_TEXT_LIST struct text_list environment = {0};
    environment_add_vector(&environment, run->request->task.environment);
    const struct vm_throwaway throwaway = {.project = &run->project,
                                           .plan = run->plan,
                                           .parent = run->request->vm,
                                           .scope = policy_scope_of_run(run->plan, &environment)};
    return vm_create_throwaway(&throwaway);
}

static int perform(struct run *run, const char *snapshot, struct error *error)
{
    const struct task *task = &run->request->task;
    if (snapshot && data_disk_stack(&run->project, snapshot, task, error) < 0)
        return -1;
    if (vm_pursue(run->vm, VM_WAKE, task, error) < 0)
        return -1;
    AUTO_STATUS struct vm_status status = {0};
    vm_read_status(run->vm, &status);
    json_object_set_new(run->record, "isolation", vm_facts_isolation_to_json(status.facts));
    return supervise(run, error);
}

static void close_record(const struct run *run, const struct error *failure)
{
    struct error ignored;
    json_t *destinations = vm_net_log(run->vm, 0, &ignored);
    AUTO_HINT_BASIS struct hint_basis *basis = vm_hint_basis(run->vm);
    if (basis)
        egress_report_add_hints(destinations, basis);
    json_object_set_new(run->record, "egress", destinations);
    task_report(&run->ending, TASK_PROGRESS, "Removing the run's VM");
    vm_pursue(run->vm, VM_REMOVE, NULL, &ignored);
    json_object_set_new(run->record, "ended", json_string(clock_stamp().text));
    if (failure)
        json_object_set_new(run->record, "error", json_printable(failure->message));
    if (text_equal(json_text(run->record, "outcome"), "running"))
        json_object_set_new(run->record, "outcome", json_string("failed"));
    task_report(&run->ending, TASK_PROGRESS, "Signing the run's record");
    runs_end(run->record, &ignored);
    runs_prune(&run->project);
}

static int run_and_record(struct run *run, const char *snapshot, struct error *error)
{
    if (make_plan(run, error) < 0)
        return -1;
    if (planning_require_secrets(run->request, error) < 0)
        return -1;
    if (protections_check_run(run->request, run->plan, error) < 0)
        return -1;
    if (open_record(run, error) < 0)
        return -1;
    run->started = clock_wall();
    run->vm = create_vm(run);
    const int result = perform(run, snapshot, error);
    close_record(run, result < 0 ? error : NULL);
    return result;
}

int operation_run(struct request *request, struct error *error)
{
    if (request_locate(request, error) < 0 || planning_refresh(request, 0, error) < 0)
        return -1;
    const char *from = json_text(request->message, "from");
    AUTO_FREE char *snapshot = *from ? snapshots_find(&request->project, from, error) : NULL;
    if (*from && !snapshot)
        return -1;
    struct run run = {.request = request, .project = project_throwaway(&request->project)};
    run.ending = (struct task){.cancel_fd = -1, .report = tell_of_ending, .context = &run};
    const int result = run_and_record(&run, snapshot, error);
    if (request->answered)
        session_recorder_finish(&run.recorder, result < 0 ? error : NULL);
    vm_release_at(&run.vm);
    plan_release(run.plan);
    json_decref(run.record);
    return result;
}
