/* Questions about the host's own ports. Most are answered by listening there for a moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/net/address.h"
#include "common/net/port_list.h"

enum {
    HOST_PORT_FIRST_UNPRIVILEGED = 1024
};

/* The port that stands in for one that this user may not open, or else the same port. */
uint16_t host_port_permitted(uint16_t port);
/*
 * A free port for a workspace's guest port, or 0. It is the same every time unless that one is
 * taken, and seldom one that a project would ask for.
 */
uint16_t host_port_of_workspace(const char *id, uint16_t guest_port, enum transport transport);
/* Replaces the TCP ports that yard's own page has. */
void host_port_guard(const struct port_list *ports);
/* Such a port counts as taken on every address, whichever the page uses. */
bool host_port_is_guarded(uint16_t port, enum transport transport);
/* Whether nothing has the port, on any address, for TCP or for UDP. */
bool host_port_is_free(uint16_t port);
