/* Gives a start the same words for what is wrong with the host as `yard doctor`. All block. */
#pragma once

#include "common/os/task.h"
#include "model/plan.h"

/* For before long work: fails with ERROR_SETUP if there is a problem among the host's findings. */
int diagnosis_check(const struct plan *plan, const struct task *task, struct error *error);
/* Gives a failed start the fix for the host's first problem, unless it has a hint already. */
void diagnosis_advise(const struct plan *plan, const struct task *task, struct error *error);
