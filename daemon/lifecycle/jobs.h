/* The table of jobs. */
#pragma once

#include "daemon/job/job.h"

enum job_kind {
    JOB_START,
    JOB_RESTART,
    JOB_ADOPT,
    JOB_CHECK,
    JOB_RECORD,
    JOB_STOP,
    JOB_SLEEP,
    JOB_SLEEP_NOW,
    JOB_CLEAR,
    JOB_REMOVE,
    JOB_SNAPSHOT_SAVE,
    JOB_SNAPSHOT_RESTORE,
    JOB_SNAPSHOT_REMOVE,
};

/* Finds the job's backend, and runs the job. Blocks. */
int jobs_run(enum job_kind kind, struct job *job, struct error *error);
