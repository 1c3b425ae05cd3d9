/* The VM objects. One is made when a request first names its project, and lives until that is
 * removed. */
#include <stdlib.h>

#include "common/log.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/vm/internal.h"

static LIST_HEAD(, vm) vms;

void table_log(const struct vm *vm, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *path = project_file(&vm->project, "yard.log");
    log_line_to(path, "%s", text);
}

void table_note_connection(void *context, bool opened)
{
    struct vm *vm = context;
    vm->last_use = clock_now();
    if (opened) {
        vm->connections++;
        vm->holders++;
    } else {
        vm->connections--;
        table_release(vm);
    }
}

static void on_port_notice(void *context, const char *text)
{
    table_log(context, "%s", text);
}

static void on_connected(void *context)
{
    const struct vm *vm = context;
    forwards_follow(vm->forwards);
    /* An agent that was restarted has lost its socket. */
    if (vm->facts && json_flag(vm->facts, "plan.ssh.forwardAgent"))
        agent_connection_call(vm->agent, "ssh-agent", json_pack("{sb}", "enabled", true), NULL,
                              NULL);
}

static void on_opened(void *context, struct stream *stream, const char *target)
{
    struct vm *vm = context;
    if (text_equal(target, CHANNEL_POWER_OFF)) {
        monitor_expect_end(vm);
        stream_close(stream);
    } else {
        egress_accept(vm->egress, stream, target);
    }
}

static void on_grant_expired(void *context)
{
    states_order(context, &(struct order){.goal = VM_SYNC});
}

static void on_restart(void *context)
{
    states_order(context, &(struct order){.goal = VM_WAKE});
}

static struct vm *add(const struct project *project)
{
    static const struct agent_connection_handler agent_connection_handler = {on_connected,
                                                                             on_opened};
    static const struct forwards_handler forwards_handler = {table_note_connection, on_port_notice};
    AUTO_FREE char *folder = job_machine_folder(project);
    AUTO_FREE char *console_log = project_file(project, "console.log");
    AUTO_FREE char *net_log = project_file(project, "net.json");
    struct vm *vm = memory_new(sizeof(*vm));
    TAILQ_INIT(&vm->waiting);
    TAILQ_INIT(&vm->served);
    vm->project = *project;
    vm->reason = text_copy("not started");
    vm->agent = agent_connection_new(folder, console_log, &agent_connection_handler, vm);
    vm->egress = egress_new(net_log, on_grant_expired, vm);
    vm->forwards = forwards_new(vm->agent, &forwards_handler, vm);
    vm->restart = timer_new(on_restart, vm);
    LIST_INSERT_HEAD(&vms, vm, sibling);
    return vm;
}

struct vm *table_acquire(const struct project *project)
{
    struct vm *vm;
    LIST_FOREACH (vm, &vms, sibling)
        if (text_equal(vm->project.id, project->id))
            break;
    if (!vm)
        vm = add(project);
    vm->project = *project;
    vm->holders++;
    return vm;
}

void table_release(struct vm *vm)
{
    if (--vm->holders || vm->state != STATE_REMOVED)
        return;
    LIST_REMOVE(vm, sibling);
    forwards_free(vm->forwards);
    agent_connection_free(vm->agent);
    egress_free(vm->egress);
    timer_free(vm->restart);
    json_decref(vm->plan);
    json_decref(vm->grants);
    json_decref(vm->settings);
    json_decref(vm->facts);
    json_decref(vm->firewall);
    free(vm->reason);
    free(vm);
}
