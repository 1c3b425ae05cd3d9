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

/* It outlives upkeep_end for as long as the watcher's thread or a call still needs it. */
struct upkeep {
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
    struct upkeep *upkeep = context;
    if (--upkeep->holders)
        return;
    table_release(upkeep->vm);
    memory_close_at(&upkeep->task.cancel_fd);
    json_decref(upkeep->plan);
    free(upkeep->log);
    free(upkeep);
}

static void on_crash(void *context)
{
    struct vm *vm = context;
    const bool announced = vm->upkeep->powering_off;
    upkeep_end(vm);
    states_order(vm, &(struct order){.goal = announced ? VM_STOP : VM_CLEAR});
}

static void keep_clock(struct upkeep *upkeep, int64_t now)
{
    /* The two clocks part when the host sleeps or is set. */
    const int64_t offset = clock_wall() - now;
    if (now - upkeep->clock_sent < CLOCK_MS && llabs(offset - upkeep->clock_offset) < CLOCK_JUMP_MS)
        return;
    upkeep->clock_sent = now;
    upkeep->clock_offset = offset;
    link_call(upkeep->vm->link, "clock", json_pack("{sI}", "time", (json_int_t)clock_wall()), NULL,
              NULL);
}

static int64_t idle_ms(const struct vm *vm)
{
    return (int64_t)json_count(vm->plan, "idle") * 1000;
}

static void on_activity(void *context, const json_t *activity)
{
    struct upkeep *upkeep = context;
    struct vm *vm = upkeep->vm;
    upkeep->asking = false;
    if (!activity || json_flag(activity, "busy"))
        vm->last_use = clock_now();
    else if (vm->upkeep == upkeep && !vm->work && idle_ms(vm) &&
             clock_now() - vm->last_use >= idle_ms(vm))
        states_order(vm, &(struct order){.goal = VM_SLEEP});
    release(upkeep);
}

static void begin_silence(struct upkeep *upkeep)
{
    const struct watch *hypervisor = upkeep->parts[MACHINE_HYPERVISOR];
    upkeep->silence =
        patience_begin(hypervisor ? watch_fd(hypervisor) : PATIENCE_NO_WORKER, SILENCE_MS);
}

static void on_tick(void *context)
{
    struct upkeep *upkeep = context;
    struct vm *vm = upkeep->vm;
    const int64_t now = clock_now();
    timer_set(upkeep->tick, TICK_MS);
    if (!link_is_up(vm->link)) {
        if (patience_is_over(&upkeep->silence))
            on_crash(vm);
        return;
    }
    begin_silence(upkeep);
    keep_clock(upkeep, now);
    if (idle_ms(vm) && !vm->connections && !upkeep->asking &&
        now - upkeep->activity_asked >= MIN(idle_ms(vm) / 4, LONGEST_ACTIVITY_GAP_MS)) {
        upkeep->activity_asked = now;
        upkeep->asking = true;
        upkeep->holders++;
        link_call(vm->link, "activity", NULL, on_activity, upkeep);
    }
}

static void log_news(void *context, enum task_news news, const char *text)
{
    (void)news;
    const struct upkeep *upkeep = context;
    log_line_to(upkeep->log, "%s", text);
}

static void watch_files(void *context)
{
    const struct upkeep *upkeep = context;
    watcher_run(&(struct guest){upkeep->vm->link, &upkeep->task, GUEST_CALL_MS}, upkeep->plan);
}

void upkeep_begin(struct vm *vm)
{
    struct upkeep *upkeep = memory_new(sizeof(*upkeep));
    const int64_t now = clock_now();
    *upkeep = (struct upkeep){
        .vm = vm,
        .tick = timer_new(on_tick, upkeep),
        .activity_asked = now,
        .plan = json_incref(json_at(vm->facts, "plan")),
        .log = project_file(&vm->project, "yard.log"),
        .task = {.cancel_fd = system_event_new(), .report = log_news, .context = upkeep},
        .holders = 2,
    };
    vm->upkeep = upkeep;
    vm->holders++;
    vm->last_use = now;
    timer_set(upkeep->tick, TICK_MS);
    loop_job(watch_files, release, upkeep);

    AUTO_FREE char *folder = job_machine_folder(&vm->project);
    const struct backend *backend = backend_of(upkeep->plan);
    for (enum machine_part part = 0; part < MACHINE_PART_COUNT; part++) {
        const int handle = backend->watch(folder, part);
        /* For one that is already gone, something that is readable at once stands in. */
        const int fd = handle >= 0 ? handle : system_event_new();
        if (handle < 0)
            system_event_raise(fd);
        upkeep->parts[part] = fd >= 0 ? watch_new(fd, on_crash, vm) : NULL;
    }
    begin_silence(upkeep);
}

void upkeep_expect_end(struct vm *vm)
{
    if (!vm->upkeep)
        return;
    if (!vm->upkeep->powering_off)
        table_log(vm, "the guest answers its power button");
    vm->upkeep->powering_off = true;
}

void upkeep_end(struct vm *vm)
{
    struct upkeep *upkeep = vm->upkeep;
    if (!upkeep)
        return;
    vm->upkeep = NULL;
    for (size_t i = 0; i < MACHINE_PART_COUNT; i++)
        watch_free(upkeep->parts[i]);
    timer_free(upkeep->tick);
    system_event_raise(upkeep->task.cancel_fd);
    release(upkeep);
}
