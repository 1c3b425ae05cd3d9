/* What a VM's file server is told, from its plan. */
#pragma once

#include "common/os/task.h"
#include "model/plan.h"
#include "model/share_rules.h"

/* Blocks, to read the git config files that the server cannot. */
void config_share_rules(const struct plan *plan, const struct task *task,
                        struct share_rules *rules);
