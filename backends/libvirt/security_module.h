/* What AppArmor and SELinux have to do with a start. Every call blocks. */
#pragma once

#include "common/os/task.h"

/* The fix for a yard-jail that cannot make or use its namespaces. Caller frees. */
char *security_module_advise_namespaces(void);
/* After QEMU or the file server failed to start: hints at a profile that may be why. Gives -1. */
int security_module_explain(const struct task *task, struct error *error);
