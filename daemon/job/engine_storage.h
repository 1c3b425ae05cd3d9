/*
 * Proves that podman's storage is on the data disk. Anywhere else it would be missing from
 * snapshots, and gone at the next stop. podman must be answering. Both calls block.
 */
#pragma once

#include "daemon/channel/guest.h"

/*
 * For a VM that is starting. If the user's own podman settings are the cause, it renames them:
 * they are on the data disk, where nobody could repair them while every start fails.
 */
int engine_storage_check_at_start(const struct guest *guest, struct error *error);
/* For a VM that runs already. It changes nothing, and passes if the agent is too old to tell. */
int engine_storage_check_running(const struct guest *guest, struct error *error);
