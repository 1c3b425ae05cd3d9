#include "daemon/lifecycle/jobs.h"

#include "backends/registry.h"
#include "daemon/host/diagnosis.h"
#include "daemon/job/runtime.h"
#include "daemon/lifecycle/check.h"
#include "daemon/lifecycle/snapshot.h"
#include "daemon/lifecycle/start.h"
#include "daemon/lifecycle/stop.h"

static const struct job_row {
    job_function *function;
    const char *stage; /* until the job names one itself */
    bool may_start;
    bool ends; /* the user asked for the VM's end, whatever state it is in */
} rows[] = {
    [JOB_START] = {.function = start_vm, .stage = "Preparing the VM", .may_start = true},
    [JOB_RESTART] = {.function = start_vm_again, .stage = "Restarting the VM", .may_start = true},
    [JOB_ADOPT] = {.function = check_adopted_vm, .stage = "Taking the running VM over"},
    [JOB_CHECK] = {.function = check_vm, .stage = "Checking the VM"},
    [JOB_RECORD] = {.function = check_runtime_record, .stage = "Storing the VM's record"},
    [JOB_STOP] = {.function = stop_vm, .stage = "Stopping the VM", .ends = true},
    [JOB_SLEEP] = {.function = stop_vm_if_idle, .stage = "Putting the VM to sleep"},
    [JOB_SLEEP_NOW] = {.function = stop_vm_until_used, .stage = "Putting the VM to sleep"},
    [JOB_CLEAR] = {.function = stop_crashed_vm, .stage = "Clearing up after a crash"},
    [JOB_REMOVE] = {.function = stop_and_remove_project,
                    .stage = "Removing the VM and its data",
                    .ends = true},
    [JOB_SNAPSHOT_SAVE] = {.function = snapshot_save, .stage = "Saving the snapshot"},
    [JOB_SNAPSHOT_RESTORE] = {.function = snapshot_restore,
                              .stage = "Restoring the snapshot",
                              .may_start = true},
    [JOB_SNAPSHOT_REMOVE] = {.function = snapshot_remove, .stage = "Removing the snapshot"},
};

static int find_backend(const struct job_row *row, struct job *job, struct error *error)
{
    if (ownership_read(&job->project, &job->ownership, error) < 0)
        return -1;
    if (row->may_start && ownership_check(&job->project, job->plan->backend, error) < 0)
        return -1;
    job->backend = job->ownership.backend ? job->ownership.backend : registry_for_plan(job->plan);
    job->started.ticket = job->facts ? json_deep_copy(job->facts->ticket) : NULL;
    vm_address_of_project(&job->address, &job->project, job->backend, job->started.ticket);
    return 0;
}

/* A VM whose record could not be read may be running unseen, and must not be taken for stopped. */
static int check_stopped(const struct job *job, struct error *error)
{
    AUTO_RUNTIME struct runtime runtime = {0};
    if (runtime_read(&job->project, &runtime, error) < 0)
        return -1;
    if (runtime.state != RUNTIME_RUNNING)
        return 0;
    error_fail(error, "the VM is running, but this yardd could not take it over when it started");
    return error_hint(error, "run `yard daemon stop`, and the next yardd will take it over");
}

static int run(const struct job_row *row, struct job *job, struct error *error)
{
    if (!job->facts && !row->ends && check_stopped(job, error) < 0)
        return -1;
    if (find_backend(row, job, error) < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list environment = {0};
    text_list_add_all(&environment, job->environment);
    ownership_place(&job->ownership, &environment);
    job->task.environment = environment.items;
    const int result = row->function(job, error);
    if (result < 0 && row->may_start && !job->facts)
        diagnosis_advise(job->plan, &job->task, error);
    job->task.environment = NULL;
    return result;
}

int jobs_run(enum job_kind kind, struct job *job, struct error *error)
{
    LOOP_ASSERT_OFF_THREAD();
    task_report(&job->task, TASK_PROGRESS, "%s", rows[kind].stage);
    const int result = run(&rows[kind], job, error);
    job_drop_needs(job);
    ownership_free(&job->ownership);
    backend_started_free(&job->started);
    return result;
}
