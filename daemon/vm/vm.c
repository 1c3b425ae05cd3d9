/* The way from a request's thread onto the loop and back. */
#include "daemon/vm/vm.h"

#include <stdlib.h>

#include "common/loop/relay.h"
#include "common/text.h"
#include "daemon/egress/egress_audit.h"
#include "daemon/vm/internal.h"

/* One call's arguments and results. */
struct vm_call {
    struct vm *vm;
    const struct project *project;
    const struct vm_throwaway *throwaway;
    const struct vm_facts *facts;
    const char *reason;
    struct vm_status *status;
    enum vm_state state;
    int64_t since;
    json_t *log;
    struct error *error;
    struct hint_basis *basis;
    uint16_t port, guarded_port;
    struct latch *done;
    int fd;
};

static void acquire(void *context)
{
    struct vm_call *call = context;
    call->vm = vm_table_acquire(call->project);
}

struct vm *vm_acquire(const struct project *project)
{
    struct vm_call call = {.project = project};
    loop_call(acquire, &call);
    return call.vm;
}

static void release(void *vm)
{
    vm_table_release(vm);
}

void vm_release_at(struct vm **vm)
{
    if (*vm)
        loop_post(release, *vm);
    *vm = NULL;
}

static void create_throwaway(void *context)
{
    struct vm_call *call = context;
    call->vm = vm_table_add_throwaway(call->throwaway);
}

struct vm *vm_create_throwaway(const struct vm_throwaway *throwaway)
{
    struct vm_call call = {.throwaway = throwaway};
    loop_call(create_throwaway, &call);
    return call.vm;
}

struct held_vms {
    struct held_vm {
        struct vm *vm;
        struct project project;
    } *items;
    size_t count;
};

static void hold_if_throwaway(struct vm *vm, void *context)
{
    struct held_vms *held = context;
    if (!vm->project.disposable || vm->state == STATE_REMOVED)
        return;
    vm->holders++;
    held->items = memory_resize(held->items, held->count + 1, sizeof(*held->items));
    held->items[held->count++] = (struct held_vm){.vm = vm, .project = vm->project};
}

static void hold_throwaways(void *held)
{
    vm_table_each(hold_if_throwaway, held);
}

void vm_each_throwaway(vm_visitor *visit, void *context)
{
    struct held_vms held = {0};
    loop_call(hold_throwaways, &held);
    /* The table has the newest first. */
    for (size_t i = held.count; i-- > 0;) {
        visit(context, &held.items[i].project, held.items[i].vm);
        vm_release_at(&held.items[i].vm);
    }
    free(held.items);
}

struct live_policy *vm_policy(const struct vm *vm)
{
    return vm ? vm->policy : NULL;
}

static void resume_running(void *context)
{
    const struct vm_call *call = context;
    vm_facts_replace(&call->vm->facts, call->facts);
    vm_states_order(call->vm, &(struct vm_order){.goal = VM_ADOPT});
}

void vm_resume_running(struct vm *vm, const struct vm_facts *facts)
{
    loop_call(resume_running, &(struct vm_call){.vm = vm, .facts = facts});
}

static void resume_sleeping(void *vm)
{
    struct error error;
    if (vm_socket_open(vm, &error) < 0)
        vm_states_enter(vm, STATE_FAILED, error.message);
    else
        vm_states_enter(vm, STATE_SLEEPING, "idle; the next connection wakes it");
}

void vm_resume_sleeping(struct vm *vm)
{
    loop_call(resume_sleeping, vm);
}

static void resume_stopping(void *vm)
{
    vm_states_order(vm, &(struct vm_order){.goal = VM_STOP});
}

void vm_resume_stopping(struct vm *vm)
{
    loop_call(resume_stopping, vm);
}

static void resume_unknown(void *context)
{
    const struct vm_call *call = context;
    vm_states_enter(call->vm, STATE_FAILED, call->reason);
}

void vm_resume_unknown(struct vm *vm, const char *reason)
{
    loop_call(resume_unknown, &(struct vm_call){.vm = vm, .reason = reason});
}

static void on_done(void *latch)
{
    latch_done(latch, NULL);
}

static void flush_log(struct vm *vm, void *latch)
{
    egress_process_flush_log(vm->connections->egress, on_done, latch_add(latch));
}

static void flush_logs(void *latch)
{
    vm_table_each(flush_log, latch);
}

static void stop_egress(struct vm *vm, void *context)
{
    (void)context;
    egress_process_stop(vm->connections->egress);
}

static void stop_every_egress(void *context)
{
    vm_table_each(stop_egress, context);
}

void vm_let_all_go(void)
{
    AUTO_LATCH struct latch *flushed = latch_new();
    struct error ignored;
    loop_call(flush_logs, flushed);
    latch_wait(flushed, NULL, &ignored);
    loop_call(stop_every_egress, NULL);
    egress_audit_flush();
}

static void read_status(void *context)
{
    const struct vm_call *call = context;
    const struct vm *vm = call->vm;
    const char *firewall = enforcer_listing(vm->connections->enforcer);
    *call->status = (struct vm_status){
        .state = vm->state,
        .reason = text_copy(vm->reason),
        .plan = plan_hold(vm->plan),
        .facts = vm_facts_hold(vm->facts),
        .firewall = firewall ? text_copy(firewall) : NULL,
        .policy_generation = live_policy_view(vm->policy).generation,
        .egress = egress_process_status(vm->connections->egress),
        .ports = forwards_list(vm->forwards),
    };
}

void vm_read_status(struct vm *vm, struct vm_status *status)
{
    loop_call(read_status, &(struct vm_call){.vm = vm, .status = status});
}

static void read_state(void *context)
{
    struct vm_call *call = context;
    call->state = call->vm->state;
}

enum vm_state vm_read_state(struct vm *vm)
{
    struct vm_call call = {.vm = vm};
    loop_call(read_state, &call);
    return call.state;
}

static void list_net(void *context)
{
    struct vm_call *call = context;
    struct egress_process *egress = call->vm->connections->egress;
    const char *problem = egress_process_log_problem(egress);
    if (!problem) {
        call->log = egress_process_log(egress, call->since);
        return;
    }
    error_fail(call->error, "%s", problem);
    error_hint(call->error, "to begin a new log, remove that file and run `yard daemon stop`");
}

json_t *vm_net_log(struct vm *vm, int64_t since, struct error *error)
{
    struct vm_call call = {.vm = vm, .since = since, .error = error};
    vm_connections_flush_log(vm->connections);
    loop_call(list_net, &call);
    return call.log;
}

static void read_hint_basis(void *context)
{
    struct vm_call *call = context;
    call->basis = enforcer_hint_basis(call->vm->connections->enforcer);
}

struct hint_basis *vm_hint_basis(struct vm *vm)
{
    struct vm_call call = {.vm = vm};
    loop_call(read_hint_basis, &call);
    return call.basis;
}

static void open_control_port(void *context)
{
    const struct vm_call *call = context;
    egress_process_open_control_port(call->vm->connections->egress, call->port, call->guarded_port,
                                     on_done, latch_add(call->done));
}

void vm_open_control_port(struct vm *vm, uint16_t port, uint16_t guarded_port)
{
    AUTO_LATCH struct latch *opened = latch_new();
    struct error ignored;
    struct vm_call call = {.vm = vm, .port = port, .guarded_port = guarded_port, .done = opened};
    /* Tries at the earlier ports must arrive while they still count as probes. */
    vm_connections_flush_log(vm->connections);
    loop_call(open_control_port, &call);
    latch_wait(opened, NULL, &ignored);
}

struct guest vm_guest(const struct vm *vm, const struct task *task, int timeout_ms)
{
    return (struct guest){vm->connections->agent, task, timeout_ms};
}

static void on_session_closed(void *vm)
{
    vm_table_note_client(vm, false);
}

static void attach_session(void *context)
{
    const struct vm_call *call = context;
    struct stream *client = stream_from_fd(call->fd);
    struct stream *session = agent_connection_open(call->vm->connections->agent, "session");
    if (!session) {
        stream_close(client);
        return;
    }
    vm_table_note_client(call->vm, true);
    relay_start(client, session, &(struct relay_hooks){.closed = on_session_closed}, call->vm);
}

void vm_attach_session(struct vm *vm, int fd)
{
    loop_call(attach_session, &(struct vm_call){.vm = vm, .fd = fd});
}

static void review_containers(struct vm *vm, void *context)
{
    (void)context;
    vm_announce_review_containers(vm);
}

void vm_note_subscribers(void)
{
    vm_usage_review();
    vm_table_each(review_containers, NULL);
}
