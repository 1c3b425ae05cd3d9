/* One listening socket on the host that leads to a port in the guest. Loop thread only. */
#pragma once

#include "common/net/endpoint.h"
#include "daemon/channel/agent_connection.h"

struct port_listener_route {
    struct agent_connection *agent;
    /* Told of each TCP connection. The context must live until the last has ended. */
    void (*connection)(void *context, bool opened);
    void *context;
};

struct port_listener;

/* `guest` and `route` are borrowed. Gives NULL with errno set. */
struct port_listener *port_listener_open(const char *host, uint16_t port,
                                         const struct endpoint *guest,
                                         struct port_listener_route *route);
/* TCP connections go on. Accepts NULL. */
void port_listener_free(struct port_listener *port_listener);
