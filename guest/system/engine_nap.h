/*
 * An idle podman wakes dozens of times a second, which is most of an idle VM's work. So the agent
 * stops its process while it has no client, and lets it continue when one connects or a signal
 * waits. Containers do not need it: conmon, systemd and short runs of podman look after them.
 */
#pragma once

#include <stdbool.h>

void engine_nap_start(void);
/* Has a new podman take the place of the present one, once that has no client. Blocks. */
void engine_nap_renew(void);
/* From any thread. */
bool engine_nap_is_on(void);
