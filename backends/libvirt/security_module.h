/* What AppArmor and SELinux have to do with a start. Every call blocks. */
#pragma once

#include "backends/backend.h"

/* The fix for a yard-jail that cannot make or use its namespaces. Caller frees. */
char *security_module_advise_namespaces(void);
/* The backend's `explain`. */
void security_module_explain(const struct error *failure, json_t *findings,
                             const struct task *task);
