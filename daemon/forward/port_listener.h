/* One listening socket on the host that leads to a port in the guest. Loop thread only. */
#pragma once

#include <sys/queue.h>

#include "common/loop/throttle.h"
#include "common/net/endpoint.h"
#include "daemon/channel/agent_connection.h"

/* The datagrams that one guest may have yardd send. More are dropped. */
#define PORT_LISTENER_REPLY_RATE ((struct throttle_rate){.per_second = 50000, .burst = 2048})

enum {
    /*
     * The connections and UDP senders of one VM. The agent takes 8,192 streams, and the rest are
     * for the engine, the box and yardd's own calls, which would otherwise hang behind a busy port.
     */
    PORT_LISTENER_STREAM_LIMIT = 7168,
};

/* What all the listeners of one VM share. */
struct port_listener_route {
    struct agent_connection *agent;
    /* Told of each TCP connection. The context must live until the last has ended. */
    void (*connection)(void *context, bool opened);
    void *context;
    struct throttle *replies;
    unsigned streams_left; /* with none, connections wait and new senders are dropped */
    TAILQ_HEAD(, port_listener) waiting; /* the owner initialises it */
};

struct port_listener;

/* `guest` and `route` are borrowed. Gives NULL with errno set. */
struct port_listener *port_listener_open(const char *host, uint16_t port,
                                         const struct endpoint *guest,
                                         struct port_listener_route *route);
/* Whether a connection waits for another to end. Accepts NULL. */
bool port_listener_is_waiting(const struct port_listener *port_listener);
/* TCP connections go on. Accepts NULL. */
void port_listener_free(struct port_listener *port_listener);
