#pragma once

#include "daemon/job/job.h"

/*
 * Starts a VM with nothing to boot, shares an empty folder with it, and stops it. That takes every
 * step of a start on the host, and needs no image. Fails with ERROR_SETUP. Blocks.
 */
int trial_start_run(const struct job *job, struct error *error);
