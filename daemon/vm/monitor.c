/* What a running VM needs all the time: its processes watched, its clock set, host edits, sleep. */
#include <stdlib.h>
#include <sys/param.h>

#include "backends/registry.h"
#include "common/os/clock.h"
#include "common/os/patience.h"
#include "common/os/system.h"
#include "common/text.h"
#include "daemon/repo/watcher.h"
#include "daemon/vm/internal.h"

enum {
    TICK_MS = 1000,
    CLOCK_MS = 10000,
    CLOCK_JUMP_MS = 1000,
    LONGEST_ACTIVITY_GAP_MS = 30000,
    SILENCE_MS = 120000,
};

/* It outlives vm_monitor_end for as long as the watcher's thread or a call still needs it. */
struct vm_monitor {
    struct vm *vm;
    struct watch *parts[PART_COUNT];
    struct timer *tick;
    int64_t clock_sent, clock_offset, activity_asked;
    struct patience silence;
    bool asking, powering_off;
    const struct plan *plan;
    struct task task;
    unsigned holders;
};

static void release(void *context)
{
    struct vm_monitor *monitor = context;
    if (--monitor->holders)
        return;
    vm_table_release(monitor->vm);
    memory_close_at(&monitor->task.cancel_fd);
    plan_release(monitor->plan);
    free(monitor);
}

static void on_crash(void *context)
{
    struct vm *vm = context;
    const bool announced = vm->monitor->powering_off;
    vm_monitor_end(vm);
    vm_states_order(vm, &(struct vm_order){.goal = announced ? VM_STOP : VM_CLEAR});
}

static void keep_clock(struct vm_monitor *monitor, int64_t now)
{
    /* The two clocks part when the host sleeps or is set. */
    const int64_t offset = clock_wall() - now;
    if (now - monitor->clock_sent < CLOCK_MS &&
        llabs(offset - monitor->clock_offset) < CLOCK_JUMP_MS)
        return;
    monitor->clock_sent = now;
    monitor->clock_offset = offset;
    agent_connection_call(monitor->vm->connections->agent, "clock",
                          json_pack("{sI}", "time", (json_int_t)clock_wall()), NULL, NULL);
}

static int64_t idle_ms(const struct vm *vm)
{
    return (int64_t)vm->plan->idle_seconds * 1000;
}

static void on_activity(void *context, const json_t *activity)
{
    struct vm_monitor *monitor = context;
    struct vm *vm = monitor->vm;
    monitor->asking = false;
    if (!activity || json_flag(activity, "busy"))
        vm->last_use = clock_now();
    else if (vm->monitor == monitor && !vm->work && idle_ms(vm) &&
             clock_now() - vm->last_use >= idle_ms(vm))
        vm_states_order(vm, &(struct vm_order){.goal = VM_SLEEP});
    release(monitor);
}

static void begin_silence(struct vm_monitor *monitor)
{
    const struct watch *hypervisor = monitor->parts[PART_HYPERVISOR];
    monitor->silence =
        patience_begin(hypervisor ? watch_fd(hypervisor) : PATIENCE_NO_WORKER, SILENCE_MS);
}

static void on_tick(void *context)
{
    struct vm_monitor *monitor = context;
    struct vm *vm = monitor->vm;
    const int64_t now = clock_now();
    timer_set(monitor->tick, TICK_MS);
    if (!agent_connection_is_up(vm->connections->agent)) {
        if (patience_is_over(&monitor->silence))
            on_crash(vm);
        return;
    }
    begin_silence(monitor);
    keep_clock(monitor, now);
    if (idle_ms(vm) && !vm->clients && !monitor->asking &&
        now - monitor->activity_asked >= MIN(idle_ms(vm) / 4, LONGEST_ACTIVITY_GAP_MS)) {
        monitor->activity_asked = now;
        monitor->asking = true;
        monitor->holders++;
        agent_connection_call(vm->connections->agent, "activity", NULL, on_activity, monitor);
    }
}

static void log_news(void *context, enum task_news news, const char *text)
{
    const struct vm_monitor *monitor = context;
    if (news != TASK_TRACE)
        log_file_line(monitor->vm->log, "%s", text);
}

static void watch_files(void *context)
{
    const struct vm_monitor *monitor = context;
    const struct guest guest = {monitor->vm->connections->agent, &monitor->task, GUEST_CALL_MS};
    watcher_run(&guest, monitor->plan);
}

static void watch_parts(struct vm_monitor *monitor)
{
    struct vm *vm = monitor->vm;
    const struct backend *backend = registry_for_plan(monitor->plan);
    struct vm_address address;
    vm_address_of_project(&address, &vm->project, backend, vm->facts->ticket);
    for (enum vm_part part = 0; part < PART_COUNT; part++) {
        if (!job_backend_watches(backend, part))
            continue;
        const int handle = backend->events->watch(&address.vm, part);
        /* For one that is already gone, something that is readable at once stands in. */
        const int fd = handle >= 0 ? handle : system_event_new();
        if (handle < 0)
            system_event_raise(fd);
        monitor->parts[part] = fd >= 0 ? watch_new(fd, on_crash, vm) : NULL;
    }
}

void vm_monitor_begin(struct vm *vm)
{
    LOOP_ASSERT_ON_THREAD();
    struct vm_monitor *monitor = memory_new(sizeof(*monitor));
    const int64_t now = clock_now();
    *monitor = (struct vm_monitor){
        .vm = vm,
        .tick = timer_new(on_tick, monitor),
        .activity_asked = now,
        .plan = plan_hold(vm->facts->plan),
        .task = {.cancel_fd = system_event_new(), .report = log_news, .context = monitor},
        .holders = 2,
    };
    vm->monitor = monitor;
    vm->holders++;
    vm->last_use = now;
    timer_set(monitor->tick, TICK_MS);
    loop_job(watch_files, release, monitor);
    watch_parts(monitor);
    begin_silence(monitor);
}

void vm_monitor_expect_end(void *context)
{
    const struct vm *vm = context;
    if (!vm->monitor)
        return;
    if (!vm->monitor->powering_off)
        log_file_line(vm->log, "the guest answers its power button");
    vm->monitor->powering_off = true;
}

void vm_monitor_end(struct vm *vm)
{
    struct vm_monitor *monitor = vm->monitor;
    if (!monitor)
        return;
    vm->monitor = NULL;
    for (size_t i = 0; i < PART_COUNT; i++)
        watch_free(monitor->parts[i]);
    timer_free(monitor->tick);
    system_event_raise(monitor->task.cancel_fd);
    release(monitor);
}
