/* Carries a job to its thread and back. */
#include <stdlib.h>

#include "common/os/system.h"
#include "common/text.h"
#include "daemon/vm/internal.h"

struct vm_work {
    struct vm *vm;
    enum vm_goal goal;
    enum job_kind kind;
    vm_work_done *done;
    struct job job;
    struct text_list environment;
    char *subject;
    char *stage; /* the latest step or progress, or NULL */
    bool cancelled;
    int result;
    struct error error;
};

struct news {
    struct vm_work *work;
    enum task_news kind;
    const char *text;
};

void vm_work_tell_stage(const struct vm_work *work, const struct vm_order *order, bool is_served)
{
    if (!order->news || !work->stage)
        return;
    AUTO_FREE char *text =
        text_format("%s%s", is_served ? "" : "Waiting for its turn: ", work->stage);
    order->news(order->context, TASK_PROGRESS, text);
}

static void note_stage(struct vm_work *work, const char *text)
{
    const struct vm_order *order;
    free(work->stage);
    work->stage = text_copy(text);
    TAILQ_FOREACH (order, &work->vm->waiting, next)
        vm_work_tell_stage(work, order, false);
}

static void tell_orders(void *context)
{
    const struct news *news = context;
    const struct vm *vm = news->work->vm;
    const struct vm_order *order;
    const char *indent = news->kind == TASK_DETAIL ? "  " : "";
    if (news->kind != TASK_TRACE && news->kind != TASK_PROGRESS)
        log_file_line(vm->log, "%s%s", indent, news->text);
    if (news->kind == TASK_STEP || news->kind == TASK_PROGRESS)
        note_stage(news->work, news->text);
    TAILQ_FOREACH (order, &vm->served, next)
        if (order->news)
            order->news(order->context, news->kind, news->text);
}

/* It waits for the loop, so that a guest's script cannot queue lines faster than they are told. */
static void report(void *context, enum task_news kind, const char *text)
{
    loop_call(tell_orders, &(struct news){context, kind, text});
}

void vm_work_explain_cancellation(enum vm_goal goal, struct error *error)
{
    static const char *const names[] = {
        [VM_SLEEP_NOW] = "going to sleep",
        [VM_SNAPSHOT_SAVE] = "saving the snapshot",
        [VM_SNAPSHOT_RESTORE] = "restoring the snapshot",
        [VM_SNAPSHOT_REMOVE] = "removing the snapshot",
    };
    error_set(error, ERROR_CANCELLED, "%s was cancelled by `yard down` or `yard rm`",
              names[goal] ? names[goal] : "the start");
}

static void perform(void *context)
{
    struct vm_work *work = context;
    work->result = jobs_run(work->kind, &work->job, &work->error);
    if (work->result < 0 && work->error.code == ERROR_CANCELLED)
        vm_work_explain_cancellation(work->goal, &work->error);
}

static void conclude(void *context)
{
    struct vm_work *work = context;
    struct job *job = &work->job;
    work->vm->work = NULL;
    work->done(work->vm, work->goal, job, work->result < 0 ? &work->error : NULL);
    vm_table_release(work->vm);
    memory_close_at(&job->task.cancel_fd);
    plan_release(job->plan);
    vm_facts_release(job->facts);
    text_list_free(&work->environment);
    free(work->subject);
    free(work->stage);
    free(work);
}

void vm_work_begin(struct vm *vm, enum vm_goal goal, enum job_kind kind, vm_work_done *done)
{
    LOOP_ASSERT_ON_THREAD();
    struct vm_work *work = memory_new(sizeof(*work));
    const struct vm_order *order = TAILQ_FIRST(&vm->served);
    const struct text_list *own = vm->scope.environment;
    work->vm = vm;
    work->goal = goal;
    work->kind = kind;
    work->done = done;
    work->subject = order && order->subject ? text_copy(order->subject) : NULL;
    text_list_add_all(&work->environment, own ? own : live_policy_view(vm->policy).environment);
    work->job = (struct job){
        .project = vm->project,
        .plan = plan_hold(vm->plan),
        .environment = &work->environment,
        .policy = vm->policy,
        .scope = &vm->scope,
        .connections = vm->connections,
        .task = {.cancel_fd = system_event_new(), .report = report, .context = work},
        .guest = {vm->connections->agent, &work->job.task, GUEST_CALL_MS},
        .subject = work->subject,
        .cold = goal == VM_COLD,
        .asked = goal == VM_UP || goal == VM_COLD,
        .facts = vm_facts_hold(vm->facts),
    };
    vm->work = work;
    vm->holders++;
    loop_job(perform, conclude, work);
}

enum vm_goal vm_work_goal(const struct vm_work *work)
{
    return work->goal;
}

enum job_kind vm_work_kind(const struct vm_work *work)
{
    return work->kind;
}

void vm_work_cancel(struct vm_work *work)
{
    work->cancelled = true;
    system_event_raise(work->job.task.cancel_fd);
}

bool vm_work_is_cancelled(const struct vm_work *work)
{
    return work->cancelled;
}
