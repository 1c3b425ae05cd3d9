/* What a VM was refused, with hints that go by its present rules. */
#pragma once

#include "daemon/job/vm_connections.h"

/* On the loop's thread: the log's entries since a time, as egress_report.h has them. */
json_t *refusals_log(const struct vm_connections *connections, int64_t since);
/* On any other, after a step in the guest has failed: gives a notice for each. It blocks. */
void refusals_mention(struct vm_connections *connections, int64_t since, const struct task *task);
