/* What a running VM needs all the time: its processes watched, its clock set, host edits, sleep. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/log.h"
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

/* It outlives monitor_end for as long as the watcher's thread or a call still needs it. */
struct monitor {
    struct vm *vm;
    struct watch *parts[MACHINE_PART_COUNT];
    struct timer *tick;
    int64_t clock_sent, clock_offset, activity_asked;
    struct patience silence;
    bool asking, powering_off;
    json_t *plan;
    char *log;
    struct task task;
    unsigned holders;
};

static void release(void *context)
{
    struct monitor *monitor = context;
    if (--monitor->holders)
        return;
    table_release(monitor->vm);
    memory_close_at(&monitor->task.cancel_fd);
    json_decref(monitor->plan);
    free(monitor->log);
    free(monitor);
}

static void on_crash(void *context)
{
    struct vm *vm = context;
    const bool announced = vm->monitor->powering_off;
    monitor_end(vm);
    states_order(vm, &(struct order){.goal = announced ? VM_STOP : VM_CLEAR});
}

static void keep_clock(struct monitor *monitor, int64_t now)
{
    /* The two clocks part when the host sleeps or is set. */
    const int64_t offset = clock_wall() - now;
    if (now - monitor->clock_sent < CLOCK_MS &&
        llabs(offset - monitor->clock_offset) < CLOCK_JUMP_MS)
        return;
    monitor->clock_sent = now;
    monitor->clock_offset = offset;
    agent_connection_call(monitor->vm->agent, "clock",
                          json_pack("{sI}", "time", (json_int_t)clock_wall()), NULL, NULL);
}

static int64_t idle_ms(const struct vm *vm)
{
    return (int64_t)json_count(vm->plan, "idle") * 1000;
}

static void on_activity(void *context, const json_t *activity)
{
    struct monitor *monitor = context;
    struct vm *vm = monitor->vm;
    monitor->asking = false;
    if (!activity || json_flag(activity, "busy"))
        vm->last_use = clock_now();
    else if (vm->monitor == monitor && !vm->work && idle_ms(vm) &&
             clock_now() - vm->last_use >= idle_ms(vm))
        states_order(vm, &(struct order){.goal = VM_SLEEP});
    release(monitor);
}

static void begin_silence(struct monitor *monitor)
{
    const struct watch *hypervisor = monitor->parts[MACHINE_HYPERVISOR];
    monitor->silence =
        patience_begin(hypervisor ? watch_fd(hypervisor) : PATIENCE_NO_WORKER, SILENCE_MS);
}

static void on_tick(void *context)
{
    struct monitor *monitor = context;
    struct vm *vm = monitor->vm;
    const int64_t now = clock_now();
    timer_set(monitor->tick, TICK_MS);
    if (!agent_connection_is_up(vm->agent)) {
        if (patience_is_over(&monitor->silence))
            on_crash(vm);
        return;
    }
    begin_silence(monitor);
    keep_clock(monitor, now);
    if (idle_ms(vm) && !vm->connections && !monitor->asking &&
        now - monitor->activity_asked >= MIN(idle_ms(vm) / 4, LONGEST_ACTIVITY_GAP_MS)) {
        monitor->activity_asked = now;
        monitor->asking = true;
        monitor->holders++;
        agent_connection_call(vm->agent, "activity", NULL, on_activity, monitor);
    }
}

static void log_news(void *context, enum task_news news, const char *text)
{
    (void)news;
    const struct monitor *monitor = context;
    log_line_to(monitor->log, "%s", text);
}

static void watch_files(void *context)
{
    const struct monitor *monitor = context;
    watcher_run(&(struct guest){monitor->vm->agent, &monitor->task, GUEST_CALL_MS}, monitor->plan);
}

void monitor_begin(struct vm *vm)
{
    struct monitor *monitor = memory_new(sizeof(*monitor));
    const int64_t now = clock_now();
    *monitor = (struct monitor){
        .vm = vm,
        .tick = timer_new(on_tick, monitor),
        .activity_asked = now,
        .plan = json_incref(json_at(vm->facts, "plan")),
        .log = project_file(&vm->project, "yard.log"),
        .task = {.cancel_fd = system_event_new(), .report = log_news, .context = monitor},
        .holders = 2,
    };
    vm->monitor = monitor;
    vm->holders++;
    vm->last_use = now;
    timer_set(monitor->tick, TICK_MS);
    loop_job(watch_files, release, monitor);

    AUTO_FREE char *folder = job_machine_folder(&vm->project);
    const struct backend *backend = backend_of(monitor->plan);
    for (enum machine_part part = 0; part < MACHINE_PART_COUNT; part++) {
        const int handle = backend->watch(folder, part);
        /* For one that is already gone, something that is readable at once stands in. */
        const int fd = handle >= 0 ? handle : system_event_new();
        if (handle < 0)
            system_event_raise(fd);
        monitor->parts[part] = fd >= 0 ? watch_new(fd, on_crash, vm) : NULL;
    }
    begin_silence(monitor);
}

void monitor_expect_end(struct vm *vm)
{
    if (!vm->monitor)
        return;
    if (!vm->monitor->powering_off)
        table_log(vm, "the guest answers its power button");
    vm->monitor->powering_off = true;
}

void monitor_end(struct vm *vm)
{
    struct monitor *monitor = vm->monitor;
    if (!monitor)
        return;
    vm->monitor = NULL;
    for (size_t i = 0; i < MACHINE_PART_COUNT; i++)
        watch_free(monitor->parts[i]);
    timer_free(monitor->tick);
    system_event_raise(monitor->task.cancel_fd);
    release(monitor);
}
