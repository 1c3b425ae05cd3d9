#include "guest/builder/solve/job.h"

#include "common/image_reference.h"
#include "common/os/program.h"
#include "guest/builder/client/logins.h"

static void report(void *context, enum task_news news, const char *text)
{
    (news == TASK_NOTICE ? progress_warn : progress_log)(context, text);
}

struct task job_task(struct progress *progress, const struct grpc_call *call)
{
    return (struct task){.cancel_fd = grpc_ended(call), .report = report, .context = progress};
}

static void show_line(const struct task *task, const char *line)
{
    task_report(task, TASK_DETAIL, "%s", line);
}

int job_run(const struct job *job, const char *const *arguments, struct error *error)
{
    return program_run(&(struct program){.arguments = arguments, .line = show_line}, job->task,
                       error);
}

int job_add_logins(const struct job *job, const struct text_list *images, struct text_list *command,
                   struct error *error)
{
    AUTO_TEXT_LIST struct text_list registries = {0};
    image_reference_add_registries(images, &registries);
    AUTO_FREE char *path = workspace_path(job->workspace, job->workspace->private);
    const int count = logins_write(job->session, &registries, path, job->task, error);
    if (count > 0)
        text_list_add_format(command, "--authfile=%s", path);
    return count < 0 ? -1 : 0;
}
