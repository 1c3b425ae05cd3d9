#include "daemon/job/vm_connections.h"

#include <stdlib.h>

#include "common/os/patience.h"
#include "common/text.h"

enum {
    EGRESS_GREETING_MS = 15000,
    EGRESS_LOOK_MS = 5
};

/* The way to the VM, and to whoever hears of it. */
struct vm_connections_route {
    const struct backend *backend; /* NULL while there is no VM */
    char *name, *run_folder, *state_folder;
    json_t *ticket;
    struct vm_connections_handler handler;
    void *context;
};

static struct backend_vm vm_of(const struct vm_connections_route *route)
{
    return (struct backend_vm){.name = route->name,
                               .run_folder = route->run_folder,
                               .state_folder = route->state_folder,
                               .ticket = route->ticket};
}

static int dial_port(const struct vm_connections_route *route, enum channel_port port)
{
    const struct backend_vm vm = vm_of(route);
    return route->backend ? route->backend->channel->open(&vm, port) : -1;
}

static int dial_control(void *route)
{
    return dial_port(route, CHANNEL_CONTROL);
}

static int dial_egress(void *route)
{
    return dial_port(route, CHANNEL_EGRESS);
}

static int dial_console(void *context)
{
    const struct vm_connections_route *route = context;
    const struct backend_vm vm = vm_of(route);
    return route->backend ? route->backend->channel->open_console(&vm) : -1;
}

static int dial_engine(void *context)
{
    const struct vm_connections_route *route = context;
    const struct backend_vm vm = vm_of(route);
    return route->backend ? route->backend->open_engine(&vm) : -1;
}

static void tell(const struct vm_connections_route *route, loop_function *function)
{
    if (function)
        function(route->context);
}

static void on_agent_connected(void *context)
{
    const struct vm_connections_route *route = context;
    tell(route, route->handler.agent_connected);
}

static void on_power_off(void *context)
{
    const struct vm_connections_route *route = context;
    tell(route, route->handler.power_off);
}

static void on_egress_changed(void *context)
{
    const struct vm_connections_route *route = context;
    tell(route, route->handler.egress_changed);
}

static void on_egress_logged(void *context)
{
    const struct vm_connections_route *route = context;
    tell(route, route->handler.egress_logged);
}

struct vm_connections *vm_connections_new(const struct vm_connections_setup *setup)
{
    static const struct agent_connection_handler agent_handler = {.dial = dial_control,
                                                                  .dial_console = dial_console,
                                                                  .dial_engine = dial_engine,
                                                                  .connected = on_agent_connected};
    static const struct egress_process_handler egress_handler = {.dial = dial_egress,
                                                                 .power_off = on_power_off,
                                                                 .changed = on_egress_changed,
                                                                 .logged = on_egress_logged};
    LOOP_ASSERT_ON_THREAD();
    struct vm_connections *connections = memory_new(sizeof(*connections));
    struct vm_connections_route *route = memory_new(sizeof(*route));
    connections->route = route;
    connections->agent = agent_connection_new(setup->console_log, &agent_handler, route);
    connections->egress = egress_process_new(setup->egress_log, &egress_handler, route);
    connections->enforcer =
        enforcer_new(setup->policy, setup->scope, connections->agent, connections->egress);
    if (setup->handler)
        route->handler = *setup->handler;
    route->context = setup->context;
    return connections;
}

static void forget_vm(struct vm_connections_route *route)
{
    free(route->name);
    free(route->run_folder);
    free(route->state_folder);
    json_decref(route->ticket);
    *route = (struct vm_connections_route){.handler = route->handler, .context = route->context};
}

static void cut(void *context)
{
    const struct vm_connections *connections = context;
    enforcer_pause(connections->enforcer);
    agent_connection_disconnect(connections->agent);
    egress_process_disconnect(connections->egress);
    forget_vm(connections->route);
}

static void cut_and_end(void *context)
{
    const struct vm_connections *connections = context;
    cut(context);
    egress_process_stop(connections->egress);
}

static void destroy(void *context)
{
    struct vm_connections *connections = context;
    agent_connection_free(connections->agent);
    egress_process_free(connections->egress);
    free(connections->route);
    free(connections);
}

void vm_connections_free(struct vm_connections *connections)
{
    LOOP_ASSERT_ON_THREAD();
    connections->route->handler = (struct vm_connections_handler){0};
    cut_and_end(connections);
    enforcer_free(connections->enforcer, destroy, connections);
}

/* One call's way onto the loop and back. */
struct call {
    struct vm_connections *connections;
    const struct backend *backend;
    const struct backend_vm *vm;
    int worker;
    struct latch *done;
    struct egress_status egress;
};

static void start_egress(void *egress)
{
    egress_process_start(egress);
}

void vm_connections_prepare(struct vm_connections *connections)
{
    loop_call(start_egress, connections->egress);
}

static void open_on_loop(void *context)
{
    const struct call *call = context;
    const struct vm_connections *connections = call->connections;
    struct vm_connections_route *route = connections->route;
    if (route->backend && agent_connection_is_up(connections->agent))
        return;
    forget_vm(route);
    route->backend = call->backend;
    route->name = text_copy(call->vm->name);
    route->run_folder = text_copy(call->vm->run_folder);
    route->state_folder = text_copy(call->vm->state_folder);
    route->ticket = json_deep_copy(call->vm->ticket);
    if (!call->backend->channel) {
        agent_connection_bypass(connections->agent);
        return;
    }
    agent_connection_connect(connections->agent, call->worker);
    egress_process_connect(connections->egress);
}

void vm_connections_open(struct vm_connections *connections, const struct backend *backend,
                         const struct backend_vm *vm, int worker)
{
    struct call call = {.connections = connections, .backend = backend, .vm = vm, .worker = worker};
    loop_call(open_on_loop, &call);
}

static void read_egress(void *context)
{
    struct call *call = context;
    call->egress = egress_process_status(call->connections->egress);
}

int vm_connections_await_egress(struct vm_connections *connections, const struct task *task,
                                struct error *error)
{
    struct call call = {.connections = connections};
    struct patience patience = patience_of_task(task, EGRESS_GREETING_MS);
    for (;;) {
        loop_call(read_egress, &call);
        if (call.egress.state == EGRESS_UP)
            return 0;
        if (patience_is_over(&patience))
            break;
        if (task_sleep(task, EGRESS_LOOK_MS, error) < 0)
            return -1;
    }
    if (call.egress.state != EGRESS_DOWN)
        return error_fail(error, "the VM's agent did not answer its egress process");
    return error_set(error, ERROR_SETUP, "the VM has no network: %s", call.egress.reason);
}

static void load_firewall(void *context)
{
    const struct call *call = context;
    enforcer_load_firewall(call->connections->enforcer, call->worker, call->done);
}

struct latch *vm_connections_load_firewall(struct vm_connections *connections, int worker)
{
    struct call call = {.connections = connections, .worker = worker, .done = latch_new()};
    loop_call(load_firewall, &call);
    return call.done;
}

void vm_connections_cut(struct vm_connections *connections)
{
    loop_call(cut, connections);
}

static void on_flushed(void *latch)
{
    latch_done(latch, NULL);
}

static void flush_log(void *context)
{
    const struct call *call = context;
    egress_process_flush_log(call->connections->egress, on_flushed, latch_add(call->done));
}

void vm_connections_flush_log(struct vm_connections *connections)
{
    AUTO_LATCH struct latch *flushed = latch_new();
    struct error ignored;
    loop_call(flush_log, &(struct call){.connections = connections, .done = flushed});
    latch_wait(flushed, NULL, &ignored);
}

void vm_connections_close(struct vm_connections *connections)
{
    vm_connections_flush_log(connections);
    loop_call(cut_and_end, connections);
}
