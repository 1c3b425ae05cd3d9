#include "daemon/job/job.h"

#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/patience.h"
#include "common/os/program.h"
#include "common/text.h"
#include "store/home.h"

enum {
    CONSOLE_SEARCHED = 4000,
    CONSOLE_QUOTED = 800,
    AFTER_PANIC_LIMIT = 300 /* a panic that more than this follows was not the end */
};

bool job_backend_watches(const struct backend *backend, enum vm_part part)
{
    return backend->events && (part != PART_FILE_SERVER || backend->shares);
}

int job_watch(const struct job *job, enum vm_part part)
{
    if (!job_backend_watches(job->backend, part))
        return -1;
    return job->backend->events->watch(&job->address.vm, part);
}

bool job_has_lost(const struct job *job, enum vm_part part)
{
    AUTO_CLOSE int handle = job_watch(job, part);
    return job_backend_watches(job->backend, part) && handle < 0;
}

const char *job_loss_text(enum vm_part part)
{
    return part == PART_HYPERVISOR ? "the VM's process ended" : "the VM's file server ended";
}

static void drop_need(struct task_need *need)
{
    if (need->loss)
        memory_close_at(&need->handle);
    need->loss = NULL;
}

void job_need(struct job *job, enum vm_part part)
{
    _Static_assert(PART_COUNT - TASK_NEED_LIMIT <= 0, "each part has a place");
    drop_need(&job->task.needs[part]);
    if (job_backend_watches(job->backend, part))
        job->task.needs[part] = (struct task_need){job_loss_text(part), job_watch(job, part)};
}

void job_drop_needs(struct job *job)
{
    for (enum vm_part part = 0; part < PART_COUNT; part++)
        drop_need(&job->task.needs[part]);
}

void job_connect(const struct job *job)
{
    AUTO_CLOSE int worker = job_watch(job, PART_HYPERVISOR);
    vm_connections_open(job->connections, job->backend, &job->address.vm, worker);
}

struct latch *job_load_firewall(const struct job *job)
{
    return vm_connections_load_firewall(job->connections, patience_worker(&job->task));
}

char *job_console_log(const struct job *job)
{
    if (job->in_background)
        return path_join(home_places()->state, "builder-console.log");
    return project_file(&job->project, "console.log");
}

/* A panic ends in a dump of registers, and its cause comes before that. */
static char *console_ending(const char *console_log)
{
    AUTO_FREE char *recent = file_tail(console_log, CONSOLE_SEARCHED);
    char *panic = strstr(recent, "Kernel panic");
    const char *panic_end = panic ? strstr(panic, "Kernel Offset") : NULL;
    if (!panic_end || strlen(panic_end) > AFTER_PANIC_LIMIT)
        return file_tail(console_log, CONSOLE_QUOTED);
    panic[strcspn(panic, "\r\n")] = '\0';
    if (strlen(recent) <= CONSOLE_QUOTED)
        return text_copy(recent);
    const char *start = recent + strlen(recent) - CONSOLE_QUOTED;
    const char *line_end = strchr(start, '\n');
    return text_copy(line_end ? line_end + 1 : start);
}

int job_quote_vm(const struct job *job, struct error *error)
{
    if (error->code == ERROR_CANCELLED || !file_exists(job->address.run_folder) ||
        !job_has_lost(job, PART_HYPERVISOR))
        return -1;
    AUTO_FREE char *console_log = job_console_log(job);
    AUTO_FREE char *said = job->backend->events->complaints(&job->address.vm);
    AUTO_FREE char *console = console_ending(console_log);
    AUTO_FREE char *both =
        text_format("%s%s%s", said, *console ? "\nthe console's last lines:\n" : "", console);
    return program_quote(error, both);
}
