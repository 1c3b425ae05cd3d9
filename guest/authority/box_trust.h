/*
 * Gives the VM's own programs the authority. Its system disk is thrown away at each stop, so files
 * there are changed in place. All block, and the caller lets only one run at a time.
 */
#pragma once

#include "common/text_list.h"

/* `authority` is what pem_marked gives, or "" to take it out of every file. */
int box_trust_install(const char *authority, struct error *error);
/* Sets the variables of a command that is about to start in `folder`, and writes what they name. */
void box_trust_join(const char *authority, const char *folder, struct text_list *environment);
