/* All that yardd keeps open to one VM: its agent, its console and its egress process. */
#pragma once

#include "backends/backend.h"
#include "daemon/job/enforcer.h"

/* Each may be NULL. See agent_connection_handler and egress_process_handler. */
struct vm_connections_handler {
    loop_function *agent_connected, *power_off, *egress_changed, *egress_logged;
};

struct vm_connections_setup {
    const char *console_log;
    const char *egress_log; /* may be NULL */
    struct live_policy *policy;
    const struct policy_scope *scope;
    const struct vm_connections_handler *handler; /* may be NULL */
    void *context;
};

/* The three parts stay the same until it is freed, and are for the loop's thread. */
struct vm_connections {
    struct agent_connection *agent;
    struct egress_process *egress;
    struct enforcer *enforcer;
    struct vm_connections_route *route;
};

/* On the loop's thread. */
struct vm_connections *vm_connections_new(const struct vm_connections_setup *setup);
void vm_connections_free(struct vm_connections *connections);

/* On any other. These block. */

/* Starts the egress process, so that it is ready by the time the guest is. */
void vm_connections_prepare(struct vm_connections *connections);
/* Connects to a running VM, unless that is done. `worker` is as in patience.h. */
void vm_connections_open(struct vm_connections *connections, const struct backend *backend,
                         const struct backend_vm *vm, int worker);
/* Waits until the egress process and the guest have greeted each other. */
int vm_connections_await_egress(struct vm_connections *connections, const struct task *task,
                                struct error *error);
/* See enforcer_load_firewall. The caller waits for the result, and releases it. */
struct latch *vm_connections_load_firewall(struct vm_connections *connections, int worker);
/* Waits until the egress log has all that the guest has asked so far. */
void vm_connections_flush_log(struct vm_connections *connections);
/* Hangs up. The egress process runs on, for another try. */
void vm_connections_cut(struct vm_connections *connections);
/* The same, and it ends. */
void vm_connections_close(struct vm_connections *connections);
