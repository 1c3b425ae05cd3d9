/* Carries a job to its thread and back. */
#include <stdlib.h>

#include "common/os/system.h"
#include "common/text.h"
#include "daemon/control/settings.h"
#include "daemon/vm/dispatch.h"
#include "daemon/vm/internal.h"
#include "provision/ruleset.h"

struct work {
    struct vm *vm;
    enum vm_goal goal;
    enum job_kind kind;
    work_done *done;
    struct job job;
    char **environment;
    int result;
    struct error error;
};

struct bulletin {
    const struct vm *vm;
    enum task_news news;
    const char *text;
};

static void spread(void *context)
{
    const struct bulletin *bulletin = context;
    const struct order *order;
    table_log(bulletin->vm, "%s%s", bulletin->news == TASK_DETAIL ? "  " : "", bulletin->text);
    TAILQ_FOREACH (order, &bulletin->vm->served, next)
        if (order->news)
            order->news(order->context, bulletin->news, bulletin->text);
}

static void report(void *context, enum task_news news, const char *text)
{
    const struct work *work = context;
    loop_call(spread, &(struct bulletin){work->vm, news, text});
}

static void perform(void *context)
{
    struct work *work = context;
    work->result = dispatch_job(work->kind, &work->job, &work->error);
    if (work->result < 0 && work->error.code == ERROR_CANCELLED)
        error_set(&work->error, ERROR_CANCELLED,
                  "the start was cancelled by `yard down` or `yard rm`");
}

static void conclude(void *context)
{
    struct work *work = context;
    struct job *job = &work->job;
    work->vm->work = NULL;
    work->done(work->vm, work->goal, job, work->result < 0 ? &work->error : NULL);
    table_release(work->vm);
    memory_close_at(&job->task.cancel_fd);
    settings_free_environment(work->environment);
    json_decref(job->plan);
    json_decref(job->settings);
    json_decref(job->facts);
    json_decref(job->firewall);
    free(job->machine_folder);
    free(job->ruleset);
    free(work);
}

void work_begin(struct vm *vm, enum vm_goal goal, enum job_kind kind, work_done *done)
{
    struct work *work = memory_new(sizeof(*work));
    *work = (struct work){.vm = vm,
                          .goal = goal,
                          .kind = kind,
                          .done = done,
                          .environment = settings_environment(vm->settings)};
    work->job = (struct job){
        .project = vm->project,
        .machine_folder = job_machine_folder(&vm->project),
        .plan = json_incref(vm->plan),
        .settings = json_incref(vm->settings),
        .task = {.cancel_fd = system_event_new(),
                 .report = report,
                 .context = work,
                 .environment = work->environment},
        .guest = {vm->agent, &work->job.task, GUEST_CALL_MS},
        .subject = TAILQ_FIRST(&vm->served)->subject,
        .cold = goal == VM_COLD,
        .asked = goal == VM_UP || goal == VM_COLD,
        .facts = json_incref(vm->facts),
    };
    work->job.ruleset = ruleset_render(egress_policy(vm->egress), &work->job.ruleset_mark);
    vm->work = work;
    vm->holders++;
    loop_job(perform, conclude, work);
}

enum vm_goal work_goal(const struct work *work)
{
    return work->goal;
}

void work_cancel(const struct work *work)
{
    system_event_raise(work->job.task.cancel_fd);
}
