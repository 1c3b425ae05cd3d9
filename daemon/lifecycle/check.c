#include "daemon/lifecycle/check.h"

#include "daemon/job/engine_storage.h"
#include "daemon/job/guest_steps.h"
#include "daemon/job/runtime.h"
#include "daemon/lifecycle/start.h"
#include "store/shared_files.h"

enum {
    RETURN_MS = 15000, /* for an agent or a podman that is starting again */
    CALL_MS = 60000,
    PING_MS = 20000
};

static int check_through_agent(const struct job *job, struct error *error)
{
    const struct guest guest = {job->guest.agent, &job->task, CALL_MS};
    if (guest_await(&guest, RETURN_MS, error) < 0)
        return -1;
    /* An earlier yardd may have died with the disk frozen. */
    if (guest_steps_thaw_disk(&guest, error) < 0)
        return -1;
    AUTO_LATCH struct latch *firewall = job_load_firewall(job);
    if (latch_wait(firewall, &job->task, error) < 0)
        return -1;
    if (guest_steps_await_engine(&guest, RETURN_MS, error) < 0)
        return -1;
    /* The egress process is no part of the VM, so starting the VM again would not help it. */
    struct error silence;
    if (vm_connections_await_egress(job->connections, &job->task, &silence) < 0 &&
        silence.code != ERROR_CANCELLED)
        task_report(&job->task, TASK_NOTICE, "%s", silence.message);
    return 0;
}

static int ping_engine(const struct job *job, struct error *error)
{
    const struct guest guest = {job->guest.agent, &job->task, PING_MS};
    const int status = guest_engine(&guest, "GET", "/_ping", NULL, NULL, error);
    if (status == 200)
        return 0;
    return status < 0 ? -1 : error_fail(error, "podman answers with status %d", status);
}

/* A failure is no reason to start the VM again, which would lose what podman has stored. */
static int check_storage(const struct job *job, struct error *error)
{
    const struct guest guest = {job->guest.agent, &job->task, CALL_MS};
    return job->asked && job->backend->channel ? engine_storage_check_running(&guest, error) : 0;
}

static int check_shares(const struct job *job, struct error *error)
{
    return job->facts ? shared_files_check_folders(&job->project, &job->facts->plan->shares, error)
                      : 0;
}

int check_vm(struct job *job, struct error *error)
{
    job_need(job, PART_HYPERVISOR);
    job_connect(job);
    int result = job->asked ? check_shares(job, error) : 0;
    if (result == 0)
        result = job->backend->channel ? check_through_agent(job, error) : ping_engine(job, error);
    job->broken = result < 0 && error->code != ERROR_CANCELLED;
    if (result == 0)
        result = check_storage(job, error);
    job_drop_needs(job);
    if (job->broken)
        task_report(&job->task, TASK_NOTICE, "restarting the VM: %s", error->message);
    return result;
}

int check_adopted_vm(struct job *job, struct error *error)
{
    const bool lost_process = job_has_lost(job, PART_HYPERVISOR);
    if (!lost_process && !job_has_lost(job, PART_FILE_SERVER))
        return check_vm(job, error);
    task_report(&job->task, TASK_NOTICE, "the VM's %s ended while yardd was away",
                lost_process ? "process" : "file server");
    return start_vm_again(job, error);
}

int check_runtime_record(struct job *job, struct error *error)
{
    AUTO_RUNTIME struct runtime runtime = {0};
    if (runtime_read(&job->project, &runtime, error) < 0)
        return -1;
    if (runtime.state == RUNTIME_STOPPED || text_list_equal(&runtime.environment, job->environment))
        return 0;
    return runtime_write(&job->project, runtime.state, runtime.facts, job->environment, error);
}
