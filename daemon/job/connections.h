/* All that yardd keeps open to one VM: its agent, its console and its egress process. */
#pragma once

#include "backends/backend.h"
#include "daemon/job/enforcer.h"

/* Each may be NULL. See agent_connection_handler and egress_process_handler. */
struct connections_handler {
    loop_function *agent_connected, *power_off, *egress_changed, *egress_logged;
};

struct connections_setup {
    const char *console_log;
    const char *egress_log; /* may be NULL */
    struct live_policy *policy;
    const struct policy_scope *scope;
    const struct connections_handler *handler; /* may be NULL */
    void *context;
};

/* The three parts stay the same until it is freed, and are for the loop's thread. */
struct connections {
    struct agent_connection *agent;
    struct egress_process *egress;
    struct enforcer *enforcer;
    struct connections_route *route;
};

/* On the loop's thread. */
struct connections *connections_new(const struct connections_setup *setup);
void connections_free(struct connections *connections);

/* On any other. These block. */

/* Starts the egress process, so that it is ready by the time the guest is. */
void connections_prepare(struct connections *connections);
/* Connects to a running VM, unless that is done. `worker` is as in patience.h. */
void connections_open(struct connections *connections, const struct backend *backend,
                      const struct backend_vm *vm, int worker);
/* Waits until the egress process and the guest have greeted each other. */
int connections_await_egress(struct connections *connections, const struct task *task,
                             int timeout_ms, struct error *error);
/* See enforcer_load_firewall. The caller waits for the result, and releases it. */
struct latch *connections_load_firewall(struct connections *connections, int worker);
/* Hangs up. The egress process runs on, for another try. */
void connections_cut(struct connections *connections);
/* The same, and it ends. */
void connections_close(struct connections *connections);
