/* The jobs other than starting. */
#include "daemon/lifecycle/job.h"

#include <poll.h>
#include <string.h>

#include "common/os/file.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/text.h"
#include "daemon/lifecycle/runtime.h"
#include "daemon/lifecycle/setup.h"
#include "store/audit.h"
#include "store/home.h"
#include "store/snapshots.h"

/* How long a guest may take over each step of a stop before the plug is pulled. */
enum {
    GREETING_MS = 4000,
    ANSWER_MS = 15000,
    CONTAINERS_MS = 60000
};
enum {
    LAST_BREATH_MS = 1000
};

char *job_machine_folder(const struct project *project)
{
    return text_format("%s/m-%s", home_places()->run, project->id);
}

/* A panic ends in a dump of registers, and its cause comes before that. */
static char *console_ending(const char *console_log)
{
    AUTO_FREE char *recent = file_tail(console_log, 4000);
    char *panic = strstr(recent, "Kernel panic");
    if (!panic || !strstr(panic, "Kernel Offset") || strlen(strstr(panic, "Kernel Offset")) > 300)
        return file_tail(console_log, 800);
    panic[strcspn(panic, "\r\n")] = '\0';
    const char *start = recent + (strlen(recent) > 800 ? strlen(recent) - 800 : 0);
    return text_copy(start > recent && strchr(start, '\n') ? strchr(start, '\n') + 1 : start);
}

int job_quote_machine(const struct backend *backend, const char *machine_folder,
                      const char *console_log, struct error *error)
{
    AUTO_CLOSE int process = backend->watch(machine_folder, MACHINE_HYPERVISOR);
    if (error->code == ERROR_CANCELLED || !file_exists(machine_folder) || process >= 0)
        return -1;
    AUTO_FREE char *said = backend->complaints(machine_folder);
    AUTO_FREE char *console = console_ending(console_log);
    AUTO_FREE char *both =
        text_format("%s%s%s", said, *console ? "\nthe console's last lines:\n" : "", console);
    return program_quote(error, both);
}

void job_audit_start(const struct job *job, const struct error *error)
{
    if (error)
        audit_record(&job->project, "start-refused",
                     json_pack("{so}", "reason", json_printable(error->message)));
    else
        audit_record(&job->project, "start",
                     json_pack("{ss sO? sO sO}", "backend", job->backend->name, "isolation",
                               json_at(job->facts, "isolation"), "network",
                               json_at(job->plan, "network.reach"), "shares",
                               json_at(job->plan, "shares")));
}

int job_give_up(struct job *job, const struct error *error)
{
    job->running = true;
    job->broken = error->code != ERROR_CANCELLED;
    if (job->broken)
        task_report(&job->task, TASK_NOTICE, "restarting the VM: %s", error->message);
    return -1;
}

int job_sync(struct job *job, struct error *error)
{
    job->running = true;
    return setup_firewall(&job->guest, job->ruleset, &job->ruleset_mark, &job->firewall, error);
}

int job_check(struct job *job, struct error *error)
{
    job->guest.timeout_ms = CONTAINERS_MS;
    setup_need(job->backend, job->machine_folder, MACHINE_HYPERVISOR, &job->task);
    /* An earlier yardd may have died with the disk frozen. */
    const bool sound = guest_await(&job->guest, ANSWER_MS, error) == 0 &&
                       guest_call(&job->guest, "disk-freeze", NULL, NULL, error) == 0 &&
                       job_sync(job, error) == 0 &&
                       setup_await_engine(&job->guest, ANSWER_MS, error) == 0;
    setup_drop_needs(&job->task);
    return sound ? 0 : job_give_up(job, error);
}

int job_restart(struct job *job, struct error *error)
{
    return job_stop(job, error) < 0 ? -1 : job_start(job, error);
}

int job_adopt(struct job *job, struct error *error)
{
    AUTO_CLOSE int hypervisor = job->backend->watch(job->machine_folder, MACHINE_HYPERVISOR);
    AUTO_CLOSE int file_server = job->backend->watch(job->machine_folder, MACHINE_FILE_SERVER);
    const struct task watching = setup_steady_task(hypervisor);
    if (hypervisor >= 0)
        guest_connect(&(struct guest){.agent = job->guest.agent, .task = &watching});
    if (hypervisor >= 0 && file_server >= 0)
        return job_check(job, error);
    task_report(&job->task, TASK_NOTICE, "the VM's %s ended while yardd was away",
                hypervisor < 0 ? "process" : "file server");
    return job_restart(job, error);
}

/* Not cancellable: whoever cancels wants the VM stopped too. */
static int wind_down(const struct job *job, bool only_if_idle, struct error *error)
{
    AUTO_CLOSE int hypervisor = job->backend->watch(job->machine_folder, MACHINE_HYPERVISOR);
    const struct task steady = setup_steady_task(hypervisor);
    struct guest guest = {job->guest.agent, &steady, ANSWER_MS};
    json_auto_t *activity = NULL;
    if (hypervisor < 0)
        return 0;
    guest_connect(&guest);
    if (guest_await(&guest, GREETING_MS, error) < 0 ||
        guest_call(&guest, "activity", json_pack("{sb}", "hang_up", !only_if_idle), &activity,
                   error) < 0)
        return -1;
    if (only_if_idle && json_flag(activity, "busy"))
        return 1;
    if (json_flag(activity, "containers")) {
        static const char script[] = GUEST_SCRIPTS "/stop-containers";
        task_report(&job->task, TASK_STEP, "Stopping containers");
        if (guest_run(&guest,
                      &(struct guest_command){.arguments = PROGRAM_ARGUMENTS(script),
                                              .timeout_ms = CONTAINERS_MS,
                                              .impatient = true},
                      error) < 0)
            task_report(&job->task, TASK_NOTICE, "not every container stopped: %s", error->message);
    }
    return guest_call(&guest, "disk-freeze", json_pack("{sb}", "frozen", true), NULL, error);
}

static int halt(struct job *job, enum runtime_state next, struct error *error)
{
    if (next == RUNTIME_STOPPED)
        runtime_write(job, next, error);
    const int result = wind_down(job, next == RUNTIME_SLEEPING, error);
    job->running = result > 0;
    if (job->running)
        return 0;
    if (result < 0 && job->facts)
        task_report(&job->task, TASK_NOTICE, "stopping the VM by force: %s", error->message);
    struct error ignored;
    runtime_write(job, next, &ignored);
    if (setup_destroy(job->backend, job->machine_folder, &job->guest, error) < 0)
        return -1;
    if (!job->project.disposable)
        snapshots_tidy(&job->project, true, &job->task);
    return 0;
}

int job_stop(struct job *job, struct error *error)
{
    return halt(job, RUNTIME_STOPPED, error);
}

int job_sleep(struct job *job, struct error *error)
{
    return halt(job, RUNTIME_SLEEPING, error);
}

int job_clear(struct job *job, struct error *error)
{
    AUTO_CLOSE int hypervisor = job->backend->watch(job->machine_folder, MACHINE_HYPERVISOR);
    AUTO_CLOSE int file_server = job->backend->watch(job->machine_folder, MACHINE_FILE_SERVER);
    AUTO_FREE char *console_log = project_file(&job->project, "console.log");
    struct error ignored;
    /* The file server notices the end of the VM's process before that process is gone. */
    if (hypervisor >= 0 && file_server < 0 &&
        task_wait(NULL, hypervisor, POLLIN, LAST_BREATH_MS, &ignored) > 0)
        memory_close_at(&hypervisor);
    error_fail(error, "%s",
               hypervisor < 0    ? setup_loss(MACHINE_HYPERVISOR)
               : file_server < 0 ? setup_loss(MACHINE_FILE_SERVER)
                                 : "the VM's agent stopped answering");
    job_quote_machine(job->backend, job->machine_folder, console_log, error);
    /* Without its file server the guest may hang on anything, so only the disk is seen to. */
    const struct guest guest = {job->guest.agent, NULL, ANSWER_MS};
    if (hypervisor >= 0)
        guest_call(&guest, "disk-freeze", json_pack("{sb}", "frozen", true), NULL, &ignored);
    runtime_write(job, RUNTIME_STOPPED, &ignored);
    setup_destroy(job->backend, job->machine_folder, &job->guest, &ignored);
    return -1;
}

int job_remove(struct job *job, struct error *error)
{
    runtime_write(job, RUNTIME_STOPPED, error);
    if (setup_destroy(job->backend, job->machine_folder, &job->guest, error) < 0)
        return -1;
    audit_record(&job->project, "remove", NULL);
    return project_remove(&job->project, error);
}
