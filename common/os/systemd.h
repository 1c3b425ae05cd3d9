/* Where systemd has put this process, if it runs. Every call blocks. */
#pragma once

#include <stdbool.h>

bool systemd_runs(void);
/* The folder of this process's cgroup, whose last name is the unit's; or "". Caller frees. */
char *systemd_own_cgroup(void);
/*
 * yard-keeper's guard holds this lock on the cgroup that it guards. Gives an inheritable
 * descriptor.
 */
int systemd_lock_own_cgroup(void);
bool systemd_is_guarded(void);
