/* The page's port. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/*
 * Listens on a free port of 127.0.0.1, once yardd keeps all VMs from that port for as long as this
 * process lives. Gives the socket. The same port of ::1 is held, unused, until the process ends.
 * Blocks.
 */
int listener_open(uint16_t *port, struct error *error);
