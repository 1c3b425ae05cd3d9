#include "daemon/vm/dispatch.h"

#include "daemon/host/diagnosis.h"
#include "daemon/instance/jobs.h"
#include "store/owner.h"

static const struct {
    job_function *with_agent;
    job_function *without; /* NULL if there is nothing to do */
    bool may_start;
} kinds[] = {
    [JOB_START] = {job_start, instance_start, true},
    [JOB_RESTART] = {job_restart, instance_start, true},
    [JOB_ADOPT] = {job_adopt, instance_check, false},
    [JOB_CHECK] = {job_check, instance_check, false},
    [JOB_SYNC] = {job_sync, NULL, false},
    [JOB_STOP] = {job_stop, instance_stop, false},
    [JOB_SLEEP] = {job_sleep, NULL, false},
    [JOB_CLEAR] = {job_clear, NULL, false},
    [JOB_REMOVE] = {job_remove, instance_remove, false},
    [JOB_SNAPSHOT_SAVE] = {job_snapshot_save, NULL, false},
    [JOB_SNAPSHOT_RESTORE] = {job_snapshot_restore, NULL, true},
    [JOB_SNAPSHOT_REMOVE] = {job_snapshot_remove, NULL, false},
};

int dispatch_job(enum job_kind kind, struct job *job, struct error *error)
{
    job->running = job->facts != NULL;
    if (owner_read(&job->project, &job->backend, NULL, error) < 0 ||
        (kinds[kind].may_start &&
         owner_check(&job->project, json_text(job->plan, "backend"), error) < 0))
        return -1;
    if (!job->backend)
        job->backend = backend_of(job->plan);
    job_function *function =
        backend_can(job->backend, BACKEND_AGENT) ? kinds[kind].with_agent : kinds[kind].without;
    if (!function)
        return 0;
    job->running = false;
    const int result = function(job, error);
    if (result < 0 && kinds[kind].may_start && !job->running)
        diagnosis_advise(job->plan, &job->task, error);
    return result;
}
