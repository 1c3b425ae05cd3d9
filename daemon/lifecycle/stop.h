/* The jobs that end a VM. None can be cancelled: whoever cancels wants the VM stopped too. */
#pragma once

#include "daemon/job/job.h"

/* Gently, then by force. */
job_function stop_vm;
/* The same, and the next connection is to start it again. */
job_function stop_vm_until_used;
/* Like the last, unless work has just begun. */
job_function stop_vm_if_idle;
/* Clears up after a crash. Always fails, with what the VM last said. */
job_function stop_crashed_vm;
/* By force, and the backend deletes what it keeps of the VM. The project stays. */
job_function stop_and_discard_vm;
/* The same, and the project's record and data go too. */
job_function stop_and_remove_project;
