/*
 * A project's own folder for docker's and podman's registry logins, which takes the place of the
 * user's ~/.docker. Both yardd and the shell's hook make it. Every call blocks.
 */
#pragma once

#include <stdbool.h>

#include "common/os/task.h"

/* Its name in the folder of the project's records. */
#define LOGINS_FOLDER "logins"
/* Before a variable's name: where a shell keeps the user's value while yard's is in its place. */
#define OWN_VALUE_PREFIX "_YARD_OWN_"

/* Whether the path is such a folder, of any project, or the file in it. Does not block. */
bool logins_is_projects(const char *path);
/* Makes it or brings it up to date, with the user's plugins and harmless settings. */
int logins_prepare(const char *folder, const struct task *task, struct error *error);
/* Whether the user has logins of their own, which that folder leaves out. */
bool logins_user_has_any(const struct task *task);
