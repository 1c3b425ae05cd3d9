/* Tells the guest which shared files changed on the host, so that its watchers fire. */
#pragma once

#include "daemon/channel/guest.h"
#include "model/plan.h"

/* Blocks until the guest's task is cancelled. */
void watcher_run(const struct guest *guest, const struct plan *plan);
