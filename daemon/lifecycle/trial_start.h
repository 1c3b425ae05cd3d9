#pragma once

#include "daemon/lifecycle/job.h"

/*
 * Starts a machine with nothing to boot, shares an empty folder with it, and destroys it. That
 * takes every step of a start on the host, and needs no image. Fails with ERROR_SETUP. Blocks.
 */
int trial_start_run(const struct job *job, struct error *error);
