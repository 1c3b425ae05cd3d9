/* What the system's records say of this process's user. Every call blocks. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* NULL if the user has no record. Caller frees. */
char *account_name(void);
/* "/" if the user has no record. Caller frees. */
char *account_home(void);
/* The number, if it has no name. Caller frees. */
char *account_group_name(gid_t group);
/* Whether a new login of this user would have that group. */
bool account_is_member(gid_t group);
/* Whether the process's primary group is not the user's own, as after `newgrp`. */
bool account_has_switched_group(void);
