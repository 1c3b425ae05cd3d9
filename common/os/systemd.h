/* Where systemd has put this process, if it runs. Every call blocks. */
#pragma once

#include <stdbool.h>

/* The names that yardd has when yard-keeper looks after it. */
#define SYSTEMD_SCOPE_PREFIX "yard-"
#define SYSTEMD_SERVICE "yardd.service"

bool systemd_runs(void);
/* The folder of this process's cgroup, whose last name is the unit's; or "". Caller frees. */
char *systemd_own_cgroup(void);
/* Whether this process is in one of yard's own units. */
bool systemd_has_own_unit(void);
