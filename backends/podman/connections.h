/*
 * `podman machine` records a connection for each machine, and makes it the default if it can.
 * These go to a file of the project's, so that the user's own stay as they are.
 */
#pragma once

#include "backends/tool.h"

/* Like tool_do, for a `podman machine` command that changes something. */
int connections_do(const char *folder, const char *const *arguments, const struct task *task,
                   struct error *error);
