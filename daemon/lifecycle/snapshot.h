/* The jobs for the snapshot that a job's `subject` names. The VM may be running or not. */
#pragma once

#include "daemon/job/job.h"

job_function snapshot_save, snapshot_restore, snapshot_remove;
