/*
 * For a VM that an earlier yard started, whose file server does not do it: tells the guest which
 * shared files changed on the host, so that its watchers fire.
 */
#pragma once

#include "daemon/channel/guest.h"
#include "model/plan.h"

/* Blocks until the guest's task is cancelled. For any other VM, it soon returns. */
void watcher_run(const struct guest *guest, const struct plan *plan);
