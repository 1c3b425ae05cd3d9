/*
 * The state machine. Orders are served in turn, each by at most one job.
 *
 *   stopped, sleeping, failed --wake--> starting --> running, or failed
 *   running --stop--> stopping --> stopped
 *   running --idle--> stopping --> sleeping, or running if work has just begun
 *   running --sleep--> stopping --> sleeping
 *   running --crash--> stopping --> failed, and after a pause --> starting
 *   any --remove--> stopping --> removed
 *
 * Orders to start join a start that is under way. An order to stop or remove waits for nothing that
 * can be given up: it cancels the job that is under way, and the orders that came before it.
 */
#include <assert.h>
#include <stdlib.h>

#include "backends/registry.h"
#include "common/os/clock.h"
#include "common/text.h"
#include "daemon/vm/internal.h"

enum {
    CRASH_LIMIT = 4,
    CRASH_MEMORY_MS = 600000,
    FIRST_RESTART_MS = 500
};

static bool is_start(enum vm_goal goal)
{
    return goal == VM_WAKE || goal == VM_UP || goal == VM_COLD || goal == VM_ADOPT;
}

static bool is_end(enum vm_goal goal)
{
    return goal == VM_STOP || goal == VM_REMOVE;
}

static bool is_about_snapshot(enum vm_goal goal)
{
    return goal == VM_SNAPSHOT_SAVE || goal == VM_SNAPSHOT_RESTORE || goal == VM_SNAPSHOT_REMOVE;
}

void vm_states_enter(struct vm *vm, enum vm_state state, const char *reason)
{
    LOOP_ASSERT_ON_THREAD();
    free(vm->reason);
    vm->reason = text_copy(reason);
    vm->state = state;
    log_file_line(vm->log, "%s: %s", vm_state_name(state), reason);
    vm_announce_state(vm);
    vm_monitor_end(vm);
    if (state == STATE_RUNNING && registry_for_plan(vm->facts->plan)->channel)
        vm_monitor_begin(vm);
    vm_announce_review_containers(vm);
    vm->usage = (struct vm_usage_sample){0};
    if (state == STATE_RUNNING || state == STATE_STARTING) {
        forwards_configure(vm->forwards, vm->plan);
    } else if (state != STATE_STOPPING) {
        forwards_configure(vm->forwards, NULL);
        log_file_close(vm->log);
    }
}

static void remove_order(struct vm_orders *orders, struct vm_order *order)
{
    TAILQ_REMOVE(orders, order, next);
    /* A static analyser cannot tell this from the macro. */
    assert(TAILQ_FIRST(orders) != order);
}

static void finish_order(struct vm_orders *orders, struct vm_order *order,
                         const struct error *error)
{
    remove_order(orders, order);
    if (order->done)
        order->done(order->context, error);
    free(order->subject);
    free(order);
}

static void finish_served(struct vm *vm, const struct error *error)
{
    while (!TAILQ_EMPTY(&vm->served))
        finish_order(&vm->served, TAILQ_FIRST(&vm->served), error);
}

static struct vm_order *find_waiting(const struct vm *vm, bool (*matches)(enum vm_goal goal))
{
    struct vm_order *order;
    /* The analyser does not see that TAILQ_REMOVE unlinks an order from the one before it. */
    TAILQ_FOREACH (order, &vm->waiting, next)
        if (matches(order->goal)) /* NOLINT(clang-analyzer-unix.Malloc) */
            break;
    return order;
}

static bool is_no_end(enum vm_goal goal)
{
    return !is_end(goal);
}

static bool is_crash(enum vm_goal goal)
{
    return goal == VM_CLEAR;
}

static void cancel_waiting(struct vm *vm, bool (*matches)(enum vm_goal goal))
{
    struct vm_order *order;
    while ((order = find_waiting(vm, matches))) {
        struct error error;
        vm_work_explain_cancellation(order->goal, &error);
        finish_order(&vm->waiting, order, &error);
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
    vm_states_enter(vm, STATE_FAILED, reason);
    if (gives_up || vm->project.disposable)
        vm_socket_close(vm);
    else
        timer_set(vm->restart, (uint64_t)FIRST_RESTART_MS << (2 * (vm->crashes - 1)));
}

static void settle_running(struct vm *vm, enum vm_goal goal, bool is_new)
{
    /* An order to stop closes the socket at once, and has failed. */
    struct error ignored;
    if (is_end(goal))
        vm_socket_open(vm, &ignored);
    if (vm->state == STATE_RUNNING && !is_new)
        return;
    const char *reason = vm->crashes ? "started again after a crash" : "podman answers";
    if (goal == VM_ADOPT && !is_new)
        reason = "taken over from an earlier yardd";
    vm_states_enter(vm, STATE_RUNNING, reason);
}

static void settle_not_running(struct vm *vm, enum vm_goal goal, const struct error *error)
{
    /* It did not run before, either. */
    if ((is_about_snapshot(goal) || goal == VM_RECORD) && vm->state != STATE_STOPPING)
        return;
    if (goal == VM_CLEAR) {
        after_crash(vm, error);
        return;
    }
    if (goal == VM_SLEEP && !error) {
        vm_states_enter(vm, STATE_SLEEPING, "idle; the next connection wakes it");
        return;
    }
    if (goal == VM_SLEEP_NOW && !error) {
        vm_states_enter(vm, STATE_SLEEPING, "asked to sleep; the next connection wakes it");
        return;
    }
    vm_socket_close(vm);
    if (!error)
        vm_states_enter(vm, goal == VM_REMOVE ? STATE_REMOVED : STATE_STOPPED,
                        "stopped on request");
    else if (error->code == ERROR_CANCELLED)
        vm_states_enter(vm, STATE_STOPPED, "its start was cancelled");
    else
        vm_states_enter(vm, STATE_FAILED, error->message);
}

static void advance(struct vm *vm);

static void on_work_done(struct vm *vm, enum vm_goal goal, const struct job *job,
                         const struct error *error)
{
    if (job->broken && !find_waiting(vm, is_end)) {
        vm_states_enter(vm, STATE_STARTING, "it did not answer");
        vm_work_begin(vm, goal, JOB_RESTART, on_work_done);
        return;
    }
    const bool is_new = job->facts != vm->facts;
    /* A crash that was noticed meanwhile was the old VM's. */
    if (is_new)
        cancel_waiting(vm, is_crash);
    vm_facts_replace(&vm->facts, job->facts);
    if (vm->facts)
        settle_running(vm, goal, is_new);
    else
        settle_not_running(vm, goal, error);
    finish_served(vm, error);
    advance(vm);
}

/* Begins a job, and gives 1; or gives 0 or -1 if the order is settled without one. */
static int begin_start(struct vm *vm, enum vm_goal goal, struct error *error)
{
    if (vm->state == STATE_REMOVED || !vm->plan)
        return error_fail(error, "the project was removed");
    if (!vm->project.disposable && vm_socket_open(vm, error) < 0)
        return -1;
    if (!vm->project.disposable)
        live_policy_settle_environment(vm->policy);
    vm->last_use = clock_now();
    if (vm->state == STATE_RUNNING && goal == VM_WAKE)
        return 0;
    timer_cancel(vm->restart);
    if (goal != VM_WAKE)
        vm->crashes = 0;

    enum job_kind kind = JOB_START;
    if (vm->state == STATE_RUNNING) {
        kind = JOB_CHECK;
    } else if (goal == VM_ADOPT) {
        kind = JOB_ADOPT;
        vm_states_enter(vm, STATE_STARTING, "taking over from an earlier yardd");
    } else {
        const bool wakes = vm->state == STATE_SLEEPING;
        vm_states_enter(vm, STATE_STARTING, wakes ? "waking" : "asked to start");
    }
    vm_work_begin(vm, goal, kind, on_work_done);
    return 1;
}

static int begin(struct vm *vm, enum vm_goal goal, struct error *error)
{
    static const struct {
        const char *reason; /* for STATE_STOPPING; NULL to stay as it is */
        enum job_kind kind;
        bool only_running;
    } steps[] = {
        [VM_RECORD] = {NULL, JOB_RECORD, false},
        [VM_STOP] = {"asked to stop", JOB_STOP, false},
        [VM_SLEEP] = {"going to sleep", JOB_SLEEP, true},
        [VM_SLEEP_NOW] = {"going to sleep", JOB_SLEEP_NOW, true},
        [VM_CLEAR] = {"clearing up after a crash", JOB_CLEAR, true},
        [VM_REMOVE] = {"being removed", JOB_REMOVE, false},
        [VM_SNAPSHOT_SAVE] = {NULL, JOB_SNAPSHOT_SAVE, false},
        [VM_SNAPSHOT_RESTORE] = {"restoring a snapshot", JOB_SNAPSHOT_RESTORE, false},
        [VM_SNAPSHOT_REMOVE] = {NULL, JOB_SNAPSHOT_REMOVE, false},
    };
    if (is_start(goal))
        return begin_start(vm, goal, error);
    const bool runs = vm->state == STATE_RUNNING;
    if (goal == VM_SLEEP_NOW && !runs && vm->state != STATE_SLEEPING) {
        error_fail(error, "the VM is not running, so it cannot be put to sleep");
        return error_hint(error, "`yard up` starts it");
    }
    if (vm->state == STATE_REMOVED || (steps[goal].only_running && !runs))
        return 0;
    if (goal == VM_SLEEP && vm->clients)
        return 0;
    if (goal == VM_RECORD && !runs && vm->state != STATE_SLEEPING)
        return 0;
    if (steps[goal].reason && (goal != VM_SNAPSHOT_RESTORE || runs)) {
        timer_cancel(vm->restart);
        vm_states_enter(vm, STATE_STOPPING, steps[goal].reason);
    }
    vm_work_begin(vm, goal, steps[goal].kind, on_work_done);
    return 1;
}

static bool is_no_record(enum vm_goal goal)
{
    return goal != VM_RECORD;
}

/* An order to record can wait, and must not keep those behind it from joining a start. */
static struct vm_order *next_order(const struct vm *vm)
{
    return vm->work ? find_waiting(vm, is_no_record) : TAILQ_FIRST(&vm->waiting);
}

static void advance(struct vm *vm)
{
    struct vm_order *order;
    while ((order = next_order(vm))) {
        const bool joins = vm->work && is_start(order->goal) && is_start(vm_work_goal(vm->work)) &&
                           !vm_work_is_cancelled(vm->work);
        if (vm->work && !joins)
            return;
        remove_order(&vm->waiting, order);
        TAILQ_INSERT_TAIL(&vm->served, order, next);
        if (joins)
            vm_work_tell_stage(vm->work, order, true);
        struct error error;
        const int result = joins ? 1 : begin(vm, order->goal, &error);
        if (result <= 0)
            finish_served(vm, result < 0 ? &error : NULL);
    }
}

void vm_states_order(struct vm *vm, const struct vm_order *order)
{
    LOOP_ASSERT_ON_THREAD();
    if (is_end(order->goal)) {
        /* A connection must not undo a stop that was asked for. */
        vm_socket_close(vm);
        cancel_waiting(vm, is_no_end);
        if (vm->work)
            vm_work_cancel(vm->work);
    }
    struct vm_order *copy = memory_new(sizeof(*copy));
    *copy = *order;
    copy->subject = order->subject ? text_copy(order->subject) : NULL;
    TAILQ_INSERT_TAIL(&vm->waiting, copy, next);
    if (vm->work)
        vm_work_tell_stage(vm->work, copy, false);
    advance(vm);
}

static bool take_out(struct vm_orders *orders, const void *context)
{
    struct vm_order *order;
    TAILQ_FOREACH (order, orders, next) {
        if (order->context != context)
            continue;
        order->news = NULL;
        order->done = NULL;
        order->context = NULL;
        /* The socket has been closed for a stop already, so that goes on. */
        if (!is_end(order->goal))
            finish_order(orders, order, NULL);
        return true;
    }
    return false;
}

void vm_states_withdraw(struct vm *vm, const void *context)
{
    LOOP_ASSERT_ON_THREAD();
    if (take_out(&vm->waiting, context))
        advance(vm);
    else if (take_out(&vm->served, context) && TAILQ_EMPTY(&vm->served) &&
             vm_work_kind(vm->work) == JOB_START)
        vm_work_cancel(vm->work);
}
