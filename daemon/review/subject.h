/* What yard-review is told of a workspace, or of the changes that a run has left. */
#pragma once

#include "common/os/task.h"
#include "model/plan.h"

/* The fields of a request about `folder`, which has the tree and the baseline. Blocks. */
json_t *subject_fields(const struct plan *plan, const char *folder, const struct task *task);
