#pragma once

#include "store/project.h"

/*
 * Makes the project's own folder for docker's and podman's registry logins, with the user's docker
 * plugins still in reach, and gives its path. Blocks. Caller frees.
 */
char *logins_prepare(const struct project *project, const struct task *task, struct error *error);
