/* The jobs for a VM that should be running already. */
#pragma once

#include "daemon/job/job.h"

/* Loads the firewall again, and podman must answer. If the VM is of no use, it sets `broken`. */
job_function check_vm;
/* Takes over a VM that an earlier yardd left running. */
job_function check_adopted_vm;
/* Brings the proxy and the SSH agent that a later yardd would use up to date. */
job_function check_runtime_record;
