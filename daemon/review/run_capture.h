/* Takes what a run has changed in the project from its VM, into the folder of its record. */
#pragma once

#include "daemon/channel/guest.h"
#include "model/plan.h"

struct run_capture {
    const struct guest *guest;
    const struct plan *plan;
    const struct project *run; /* the throwaway project, whose id is the run's */
    int64_t started;           /* by clock_wall, and before the VM could read the project */
    const struct task *task;   /* hears of the progress */
};

/*
 * Gives the record's `changes`: {kept: true, paths} or {kept: false, reason}. If they are not kept,
 * no part of them is left. Blocks.
 */
json_t *run_capture_changes(const struct run_capture *capture);
