#include "daemon/lifecycle/stop.h"

#include <poll.h>

#include "backends/calls.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "daemon/channel/guest_command.h"
#include "daemon/job/guest_steps.h"
#include "daemon/job/power.h"
#include "daemon/job/runtime.h"
#include "store/audit.h"
#include "store/snapshots.h"
#include "store/workspaces.h"

/* How long a guest may take over each step of a stop before the plug is pulled. */
enum {
    GREETING_MS = 4000,
    ANSWER_MS = 15000,
    CONTAINERS_MS = 60000,
    PROCESS_END_MS = 1000
};

enum wind_down {
    WOUND_DOWN,
    STILL_BUSY,
    NOT_ANSWERING,
};

/* A project that was never started must not need its backend's tool. */
static bool may_have_vm(const struct job *job)
{
    return job->ownership.backend || file_exists(job->address.run_folder);
}

static void stop_containers(const struct job *job, const struct guest *guest)
{
    static const char script[] = GUEST_SCRIPTS "/stop-containers";
    const struct guest_command command = {
        .arguments = PROGRAM_ARGUMENTS(script), .timeout_ms = CONTAINERS_MS, .impatient = true};
    struct error error;
    task_report(&job->task, TASK_STEP, "Stopping containers");
    if (guest_run(guest, &command, &error) < 0)
        task_report(&job->task, TASK_NOTICE, "not every container stopped: %s", error.message);
}

/* Has the agent stop the containers and leave the data disk whole. */
static enum wind_down wind_down(struct job *job, bool only_if_idle, struct error *error)
{
    if (!may_have_vm(job) || job_has_lost(job, PART_HYPERVISOR))
        return WOUND_DOWN;
    job_need(job, PART_HYPERVISOR);
    job_connect(job);
    struct task quiet = task_uncancellable(&job->task);
    quiet.report = NULL;
    const struct guest guest = {job->guest.agent, &quiet, ANSWER_MS};
    if (guest_await(&guest, GREETING_MS, error) < 0)
        return NOT_ANSWERING;

    json_auto_t *activity = NULL;
    json_t *request = json_pack("{sb}", "hang_up", !only_if_idle);
    if (guest_call(&guest, "activity", request, &activity, error) < 0)
        return NOT_ANSWERING;
    if (only_if_idle && json_flag(activity, "busy"))
        return STILL_BUSY;
    if (json_flag(activity, "containers"))
        stop_containers(job, &guest);
    task_report(&job->task, TASK_PROGRESS, "Writing out the data disk");
    return guest_steps_freeze_disk(&guest, error) < 0 ? NOT_ANSWERING : WOUND_DOWN;
}

static void note_gone(struct job *job)
{
    vm_connections_close(job->connections);
    vm_facts_replace(&job->facts, NULL);
}

static int halt_through_agent(struct job *job, enum runtime_state next, bool only_if_idle,
                              struct error *error)
{
    /* A guest that is partly wound down is of no use, so a later yardd must finish the stop. */
    if (!only_if_idle)
        runtime_clear(&job->project);
    const enum wind_down outcome = wind_down(job, only_if_idle, error);
    job_drop_needs(job);
    if (outcome == STILL_BUSY)
        return 0;
    if (outcome == NOT_ANSWERING && job->facts)
        task_report(&job->task, TASK_NOTICE, "stopping the VM by force: %s", error->message);
    struct error ignored;
    if (next == RUNTIME_SLEEPING &&
        runtime_write(&job->project, next, job->facts, job->environment, &ignored) < 0)
        runtime_clear(&job->project);
    vm_facts_replace(&job->facts, NULL);
    task_report(&job->task, TASK_PROGRESS, "Powering the VM off");
    if (may_have_vm(job) && power_off(job, error) < 0)
        return -1;
    if (job->backend->disks && !job->project.disposable)
        snapshots_tidy(&job->project, true, &job->task);
    return 0;
}

/* If the backend cannot stop it, the VM stays in use. */
static int halt_through_backend(struct job *job, struct error *error)
{
    if (may_have_vm(job) && backend_stop(job->backend, &job->address.vm, &job->task, error) < 0)
        return -1;
    note_gone(job);
    runtime_clear(&job->project);
    return 0;
}

int stop_vm(struct job *job, struct error *error)
{
    if (job->backend->channel)
        return halt_through_agent(job, RUNTIME_STOPPED, false, error);
    return halt_through_backend(job, error);
}

int stop_vm_until_used(struct job *job, struct error *error)
{
    return halt_through_agent(job, RUNTIME_SLEEPING, false, error);
}

int stop_vm_if_idle(struct job *job, struct error *error)
{
    return halt_through_agent(job, RUNTIME_SLEEPING, true, error);
}

static const char *cause_of_crash(const struct job *job)
{
    AUTO_CLOSE int hypervisor = job_watch(job, PART_HYPERVISOR);
    struct error ignored;
    if (job_has_lost(job, PART_HYPERVISOR))
        return job_loss_text(PART_HYPERVISOR);
    if (!job_has_lost(job, PART_FILE_SERVER))
        return "the VM's agent stopped answering";
    /* The file server notices the end of the VM's process before that process is gone. */
    const bool follows = task_wait(NULL, hypervisor, POLLIN, PROCESS_END_MS, &ignored) > 0;
    return job_loss_text(follows ? PART_HYPERVISOR : PART_FILE_SERVER);
}

int stop_crashed_vm(struct job *job, struct error *error)
{
    error_fail(error, "%s", cause_of_crash(job));
    job_quote_vm(job, error);
    /* Without its file server the guest may hang on anything, so only the disk is seen to. */
    const struct guest guest = {job->guest.agent, NULL, ANSWER_MS};
    struct error ignored;
    if (!job_has_lost(job, PART_HYPERVISOR))
        guest_steps_freeze_disk(&guest, &ignored);
    runtime_clear(&job->project);
    vm_facts_replace(&job->facts, NULL);
    power_off(job, &ignored);
    return -1;
}

int stop_and_discard_vm(struct job *job, struct error *error)
{
    /* The egress log is written for the last time while its folder is still there. */
    if (job->backend->channel) {
        runtime_clear(&job->project);
        note_gone(job);
    }
    if (may_have_vm(job) && backend_remove(job->backend, &job->address.vm, &job->task, error) < 0)
        return -1;
    note_gone(job);
    runtime_clear(&job->project);
    ownership_forget(&job->project);
    ownership_free(&job->ownership);
    return 0;
}

int stop_and_remove_project(struct job *job, struct error *error)
{
    /* The request has one too, but it may be cancelled while this goes on. */
    AUTO_WORKSPACE_BAN struct workspace_ban *ban = workspaces_ban_new(&job->project);
    if (stop_and_discard_vm(job, error) < 0)
        return -1;
    /* A throwaway VM has its project's path, so its entry would say that the project is gone. */
    if (!job->project.disposable)
        audit_record(&job->project, "remove", NULL);
    return project_remove(&job->project, error);
}
