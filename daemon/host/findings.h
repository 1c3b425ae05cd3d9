/* What can be told of the host without starting a VM. Every call blocks. */
#pragma once

#include "common/json.h"
#include "common/os/task.h"
#include "model/plan.h"

/* [{name, level, detail, fix}], for a VM of that plan. */
json_t *findings_gather(const struct plan *plan, const struct task *task);
/* The first that is a problem, borrowed; or NULL. */
const json_t *findings_first_problem(const json_t *findings);
/* Why a project's folder suits yard badly, or NULL. */
const char *findings_judge_folder(const char *path);
