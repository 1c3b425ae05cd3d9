/* Connects through an upstream HTTP or SOCKS proxy, without blocking. */
#pragma once

#include "egress/net/dial.h"

struct proxy_dial;

/*
 * Gives `done` a tunnel, or for plain HTTP a connection to the proxy itself. `addresses` are the
 * destination's, for a proxy that takes no names. Borrows all three. `done` is never called from
 * within this call.
 */
struct proxy_dial *proxy_dial_start(const char *proxy, const struct endpoint *endpoint,
                                    const struct resolver_addresses *addresses, dial_done *done,
                                    void *context);
/* Accepts NULL. */
void proxy_dial_cancel(struct proxy_dial *dial);
