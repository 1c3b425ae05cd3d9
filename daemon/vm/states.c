/*
 * The state machine. Orders are served in turn, each by at most one job.
 *
 *   stopped, sleeping, failed --wake--> starting --> running, or failed
 *   running --stop--> stopping --> stopped
 *   running --idle--> stopping --> sleeping, or running if work has just begun
 *   running --crash--> stopping --> failed, and after a pause --> starting
 *   any --remove--> stopping --> removed
 *
 * Orders to start join a start that is under way. An order to stop or remove cancels it.
 */
#include <stdlib.h>

#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/events/events.h"
#include "daemon/vm/internal.h"

enum {
    CRASH_LIMIT = 4,
    CRASH_MEMORY_MS = 600000,
    FIRST_RESTART_MS = 500
};

const char *states_name(enum vm_state state)
{
    static const char *const names[] = {
        [STATE_STOPPED] = "stopped",   [STATE_STARTING] = "starting", [STATE_RUNNING] = "running",
        [STATE_STOPPING] = "stopping", [STATE_SLEEPING] = "sleeping", [STATE_FAILED] = "failed",
        [STATE_REMOVED] = "removed",
    };
    return names[state];
}

void states_enter(struct vm *vm, enum vm_state state, const char *reason)
{
    free(vm->reason);
    vm->reason = text_copy(reason);
    vm->state = state;
    table_log(vm, "%s: %s", states_name(state), reason);
    events_publish(
        TOPIC_STATE, &vm->project,
        json_pack("{ss so}", "state", states_name(state), "reason", json_printable(reason)));
    monitor_end(vm);
    if (state == STATE_RUNNING &&
        backend_can(backend_of(json_at(vm->facts, "plan")), BACKEND_AGENT))
        monitor_begin(vm);
    if (state != STATE_STOPPING)
        forwards_configure(vm->forwards,
                           state == STATE_RUNNING || state == STATE_STARTING ? vm->plan : NULL);
}

static bool is_start(enum vm_goal goal)
{
    return goal == VM_WAKE || goal == VM_UP || goal == VM_COLD || goal == VM_ADOPT;
}

static void finish_served(struct vm *vm, const struct error *error)
{
    struct order *order;
    while ((order = TAILQ_FIRST(&vm->served))) {
        TAILQ_REMOVE(&vm->served, order, next);
        if (order->done)
            order->done(order->context, error);
        free(order);
    }
}

static void after_crash(struct vm *vm, const struct error *error)
{
    vm->crashes = clock_now() - vm->last_crash > CRASH_MEMORY_MS ? 1 : vm->crashes + 1;
    vm->last_crash = clock_now();
    const bool gives_up = vm->crashes >= CRASH_LIMIT;
    AUTO_FREE char *reason =
        text_format("%s: %s",
                    gives_up ? "it keeps crashing, so only `yard up` starts it again"
                             : "it crashed, and will start again",
                    error->message);
    states_enter(vm, STATE_FAILED, reason);
    if (gives_up || vm->project.disposable)
        socket_close(vm);
    else
        timer_set(vm->restart, (uint64_t)FIRST_RESTART_MS << (2 * (vm->crashes - 1)));
}

static void advance(struct vm *vm);

static void on_work_done(struct vm *vm, enum vm_goal goal, const struct job *job,
                         const struct error *error)
{
    if (job->broken) {
        states_enter(vm, STATE_STARTING, "it did not answer");
        work_begin(vm, goal, JOB_RESTART, on_work_done);
        return;
    }
    const bool new_machine = job->facts != vm->facts;
    /* A crash that was noticed meanwhile was the old machine's. */
    for (struct order *order = TAILQ_FIRST(&vm->waiting); new_machine && order;
         order = TAILQ_NEXT(order, next))
        if (order->goal == VM_CLEAR)
            order->goal = VM_SYNC;
    json_replace(&vm->facts, job->running ? job->facts : NULL);
    if (job->firewall)
        json_replace(&vm->firewall, job->firewall);
    if (job->running) {
        /* An order to stop closes the socket at once, and may have failed. */
        struct error ignored;
        if (goal == VM_STOP || goal == VM_REMOVE)
            socket_open(vm, &ignored);
        if (vm->state != STATE_RUNNING || new_machine)
            states_enter(vm, STATE_RUNNING,
                         goal == VM_ADOPT && !new_machine ? "taken over from an earlier yardd"
                         : vm->crashes                    ? "started again after a crash"
                                                          : "podman answers");
    } else if (goal >= VM_SNAPSHOT_SAVE && vm->state != STATE_STOPPING) {
        /* There was no machine, and there is none now. */
    } else if (goal == VM_CLEAR) {
        after_crash(vm, error);
    } else if (goal == VM_SLEEP && !error) {
        states_enter(vm, STATE_SLEEPING, "idle; the next connection wakes it");
    } else {
        socket_close(vm);
        if (error && error->code != ERROR_CANCELLED)
            states_enter(vm, STATE_FAILED, error->message);
        else
            states_enter(vm, goal == VM_REMOVE ? STATE_REMOVED : STATE_STOPPED,
                         error ? "its start was cancelled" : "stopped on request");
    }
    finish_served(vm, error);
    advance(vm);
}

/* Begins a job, and gives 1; or gives 0 or -1 if the order is settled without one. */
static int begin_start(struct vm *vm, enum vm_goal goal, struct error *error)
{
    if (vm->state == STATE_REMOVED || !vm->plan)
        return error_fail(error, "the project was removed");
    if (!vm->project.disposable && socket_open(vm, error) < 0)
        return -1;
    vm->last_use = clock_now();
    if (vm->state == STATE_RUNNING && goal == VM_WAKE)
        return 0;
    timer_cancel(vm->restart);
    vm->crashes = goal == VM_WAKE ? vm->crashes : 0;
    const enum job_kind kind = vm->state == STATE_RUNNING ? JOB_CHECK
                               : goal == VM_ADOPT         ? JOB_ADOPT
                                                          : JOB_START;
    if (vm->state != STATE_RUNNING)
        states_enter(vm, STATE_STARTING,
                     goal == VM_ADOPT              ? "taking over from an earlier yardd"
                     : vm->state == STATE_SLEEPING ? "waking"
                                                   : "asked to start");
    work_begin(vm, goal, kind, on_work_done);
    return 1;
}

static int begin(struct vm *vm, enum vm_goal goal, struct error *error)
{
    static const struct {
        const char *reason; /* for STATE_STOPPING; NULL to stay as it is */
        enum job_kind kind;
        bool only_running;
    } steps[] = {
        [VM_SYNC] = {NULL, JOB_SYNC, true},
        [VM_STOP] = {"asked to stop", JOB_STOP, false},
        [VM_SLEEP] = {"going to sleep", JOB_SLEEP, true},
        [VM_CLEAR] = {"clearing up after a crash", JOB_CLEAR, true},
        [VM_REMOVE] = {"being removed", JOB_REMOVE, false},
        [VM_SNAPSHOT_SAVE] = {NULL, JOB_SNAPSHOT_SAVE, false},
        [VM_SNAPSHOT_RESTORE] = {"restoring a snapshot", JOB_SNAPSHOT_RESTORE, false},
        [VM_SNAPSHOT_REMOVE] = {NULL, JOB_SNAPSHOT_REMOVE, false},
    };
    if (is_start(goal))
        return begin_start(vm, goal, error);
    if (vm->state == STATE_REMOVED || (steps[goal].only_running && vm->state != STATE_RUNNING) ||
        (goal == VM_SLEEP && vm->connections))
        return 0;
    if (steps[goal].reason && (goal != VM_SNAPSHOT_RESTORE || vm->state == STATE_RUNNING)) {
        timer_cancel(vm->restart);
        states_enter(vm, STATE_STOPPING, steps[goal].reason);
    }
    work_begin(vm, goal, steps[goal].kind, on_work_done);
    return 1;
}

static void advance(struct vm *vm)
{
    struct order *order;
    while ((order = TAILQ_FIRST(&vm->waiting))) {
        const bool joins = vm->work && is_start(order->goal) && is_start(work_goal(vm->work));
        if (vm->work && !joins)
            return;
        TAILQ_REMOVE(&vm->waiting, order, next);
        TAILQ_INSERT_TAIL(&vm->served, order, next);
        struct error error;
        const int result = joins ? 1 : begin(vm, order->goal, &error);
        if (result <= 0)
            finish_served(vm, result < 0 ? &error : NULL);
    }
}

void states_order(struct vm *vm, const struct order *order)
{
    struct order *copy = memory_new(sizeof(*copy));
    *copy = *order;
    TAILQ_INSERT_TAIL(&vm->waiting, copy, next);
    const bool stops = order->goal == VM_STOP || order->goal == VM_REMOVE;
    /* A connection must not undo a stop that was asked for. */
    if (stops)
        socket_close(vm);
    if (vm->work && (stops || (order->goal == VM_CLEAR && work_goal(vm->work) == VM_SYNC)))
        work_cancel(vm->work);
    advance(vm);
}
