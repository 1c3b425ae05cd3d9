/* One connection to podman.sock. Loop thread only. */
#pragma once

#include "common/loop/loop.h"
#include "daemon/channel/agent_connection.h"
#include "daemon/forward/forwards.h"
#include "daemon/job/vm_connections.h"

/* All but the plans must live until `closed` is called. */
struct client_host {
    struct agent_connection *agent;
    const struct vm_connections *connections;
    struct forwards *forwards;
    const struct plan *plan;      /* of the running VM; the connection holds it for itself */
    const struct plan *live_plan; /* likewise, of its project now; may be NULL */
    bool has_builder;
    loop_function *closed;
    void *context;
};

/*
 * Relays it to the engine. Creates and starts are reviewed first, and the error of a pull, a build
 * or the like is told what the VM was refused meanwhile. A build's session is guarded. All else
 * passes untouched.
 */
void client_serve(int fd, const struct client_host *host);
