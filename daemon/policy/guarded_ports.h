/*
 * TCP ports of the host on which yard serves its own page. No VM may connect to one, whatever it
 * was granted, and none of a VM's ports is forwarded there. A port is guarded for as long as the
 * process that asked for it lives, also across a restart of yardd.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "common/error.h"

/*
 * Takes over what an earlier yardd guarded. For the loop's thread, before the loop runs, so that no
 * VM ever has rules without it. After a failure no VM may be given a network.
 */
int guarded_ports_recover(struct error *error);
/* For any other thread. When it returns, the guard is on the disk and holds for every VM. */
int guarded_ports_add(uint16_t port, pid_t pid, struct error *error);
