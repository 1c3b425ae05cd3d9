/* The VM objects. One is made when a request first names its project, and goes with the project. */
#include <stdlib.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/vm/internal.h"

static LIST_HEAD(, vm) vms;

void vm_table_note_client(void *context, bool opened)
{
    LOOP_ASSERT_ON_THREAD();
    struct vm *vm = context;
    vm->last_use = clock_now();
    if (opened) {
        vm->clients++;
        vm->holders++;
    } else {
        vm->clients--;
        vm_table_release(vm);
    }
}

static void on_port_notice(void *context, const char *text)
{
    const struct vm *vm = context;
    log_file_line(vm->log, "%s", text);
}

static void on_agent_connected(void *context)
{
    const struct vm *vm = context;
    forwards_follow(vm->forwards);
    /* An agent that was restarted has lost its socket. */
    if (vm->facts && vm->facts->plan->forward_ssh_agent)
        agent_connection_call(vm->connections->agent, "ssh-agent",
                              json_pack("{sb}", "enabled", true), NULL, NULL);
}

static void on_restart_due(void *context)
{
    vm_states_order(context, &(struct vm_order){.goal = VM_WAKE});
}

static void on_rules_changed(void *context, const struct policy_latches *latches)
{
    (void)latches;
    struct vm *vm = context;
    if (vm->state == STATE_RUNNING || vm->state == STATE_STARTING || vm->state == STATE_SLEEPING)
        vm_states_order(vm, &(struct vm_order){.goal = VM_RECORD});
}

static void on_published(void *context)
{
    struct vm *vm = context;
    plan_replace(&vm->plan, live_policy_view(vm->policy).plan);
    if (vm->state == STATE_RUNNING)
        forwards_configure(vm->forwards, vm->plan);
}

/* Takes over the caller's hold of `policy`. */
static struct vm *add(const struct project *project, struct live_policy *policy,
                      const struct policy_scope *scope)
{
    static const struct vm_connections_handler connections_handler = {
        .agent_connected = on_agent_connected,
        .power_off = vm_monitor_expect_end,
        .egress_changed = vm_announce_egress,
        .egress_logged = vm_announce_network};
    static const struct forwards_handler forwards_handler = {
        .connection = vm_table_note_client, .notice = on_port_notice, .changed = vm_announce_ports};
    AUTO_FREE char *log = project_file(project, "yard.log");
    AUTO_FREE char *console_log = project_file(project, "console.log");
    AUTO_FREE char *egress_log = project_file(project, "net.json");
    struct vm *vm = memory_new(sizeof(*vm));
    TAILQ_INIT(&vm->waiting);
    TAILQ_INIT(&vm->served);
    vm->project = *project;
    vm->policy = policy;
    vm->scope = *scope;
    if (scope->environment) {
        text_list_add_all(&vm->own_environment, scope->environment);
        vm->scope.environment = &vm->own_environment;
    }
    vm->reason = text_copy("not started");
    vm->net_announced = clock_wall();
    vm->log = log_file_new(log);
    const struct vm_connections_setup setup = {.console_log = console_log,
                                               .egress_log = egress_log,
                                               .policy = policy,
                                               .scope = &vm->scope,
                                               .handler = &connections_handler,
                                               .context = vm};
    vm->connections = vm_connections_new(&setup);
    vm->forwards = forwards_new(vm->connections->agent, &forwards_handler, vm);
    vm->restart = timer_new(on_restart_due, vm);
    vm->holders = 1;
    LIST_INSERT_HEAD(&vms, vm, sibling);
    return vm;
}

struct vm *vm_table_acquire(const struct project *project)
{
    static const struct policy_follower_handler handler = {.rules_changed = on_rules_changed,
                                                           .published = on_published};
    LOOP_ASSERT_ON_THREAD();
    struct vm *vm;
    LIST_FOREACH (vm, &vms, sibling) {
        if (!text_equal(vm->project.id, project->id))
            continue;
        /* It may have been moved to another folder. */
        vm->project = *project;
        vm->holders++;
        return vm;
    }
    vm = add(project, live_policy_new(project), &policy_scope_whole);
    vm->follower = live_policy_follow(vm->policy, &handler, vm);
    return vm;
}

struct vm *vm_table_add_throwaway(const struct vm_throwaway *throwaway)
{
    LOOP_ASSERT_ON_THREAD();
    struct live_policy *policy = throwaway->parent ? live_policy_hold(throwaway->parent->policy)
                                                   : live_policy_new(throwaway->project);
    struct vm *vm = add(throwaway->project, policy, &throwaway->scope);
    vm->plan = plan_hold(throwaway->plan);
    return vm;
}

void vm_table_each(void (*visit)(struct vm *vm, void *context), void *context)
{
    LOOP_ASSERT_ON_THREAD();
    struct vm *vm;
    LIST_FOREACH (vm, &vms, sibling)
        visit(vm, context);
}

void vm_table_release(struct vm *vm)
{
    LOOP_ASSERT_ON_THREAD();
    if (--vm->holders || vm->state != STATE_REMOVED)
        return;
    LIST_REMOVE(vm, sibling);
    live_policy_unfollow(vm->follower);
    forwards_free(vm->forwards);
    vm_connections_free(vm->connections);
    live_policy_release(vm->policy);
    timer_free(vm->restart);
    log_file_free(vm->log);
    plan_release(vm->plan);
    vm_facts_release(vm->facts);
    text_list_free(&vm->own_environment);
    free(vm->reason);
    free(vm);
}
