#pragma once

#include "daemon/job/job.h"

/* Brings up a stopped VM until podman answers. If that fails, nothing is left running. */
job_function start_vm;
/* Stops a running one first. */
job_function start_vm_again;
