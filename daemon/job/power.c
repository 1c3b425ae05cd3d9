#include "daemon/job/power.h"

#include <poll.h>

#include "backends/calls.h"
#include "common/os/file.h"

enum {
    COLD_BOOT_MS = 300000,
    WARM_BOOT_MS = 60000
};

struct backend_spec power_spec(const struct job *job, const struct backend_boot *boot,
                               const struct backend_firewall *firewall)
{
    return (struct backend_spec){
        .vm = job->address.vm, .plan = job->plan, .boot = boot, .firewall = firewall};
}

static bool is_warm(const struct backend_spec *spec)
{
    return spec->boot && spec->boot->template;
}

static int create_and_start(struct job *job, const struct backend_spec *spec, bool exists,
                            struct error *error)
{
    const struct backend *backend = job->backend;
    /* Whoever brings the files to boot from tells the steps, too. */
    const bool tells_steps = !spec->boot;
    /* The run folder tells a later yardd that a start was under way. */
    if (file_make_folders(job->address.run_folder, 0700, error) < 0)
        return -1;
    if (tells_steps && !exists)
        task_report(&job->task, TASK_STEP, "Creating the VM with %s", backend->tool);
    if (backend_create(backend, spec, exists, &job->task, error) < 0)
        return -1;
    if (tells_steps)
        task_report(&job->task, TASK_STEP, "Booting the VM with %s", backend->tool);

    struct backend_started started = {0};
    const int result = backend_start(backend, spec, &started, &job->task, error);
    backend_started_free(&job->started);
    job->started = started;
    job->address.vm.ticket = started.ticket;
    return result;
}

static int try_once(struct job *job, const struct backend_spec *spec, bool exists,
                    struct error *error)
{
    job_drop_needs(job);
    if (job->backend->channel)
        vm_connections_prepare(job->connections);
    if (create_and_start(job, spec, exists, error) < 0)
        return -1;
    job_need(job, PART_HYPERVISOR);
    job_connect(job);
    if (guest_await(&job->guest, is_warm(spec) ? WARM_BOOT_MS : COLD_BOOT_MS, error) < 0)
        return -1;
    task_report(&job->task, TASK_TRACE, "guest: the agent's greeting");
    return 0;
}

static bool has_died(const struct job *job)
{
    const struct task_need *need = &job->task.needs[PART_HYPERVISOR];
    struct error ignored;
    if (!need->loss)
        return false;
    return need->handle < 0 || task_wait(NULL, need->handle, POLLIN, 0, &ignored) > 0;
}

/* A boot may die by chance. Until the agent answers no data disk is mounted, so nothing is lost. */
int power_on(struct job *job, const struct backend_spec *spec, bool exists, struct error *error)
{
    if (try_once(job, spec, exists, error) == 0)
        return 0;
    if (is_warm(spec) || !has_died(job) || error->code == ERROR_CANCELLED)
        return -1;
    task_report(&job->task, TASK_DETAIL, "trying again: %s", error->message);
    if (power_reset(job, error) < 0)
        return -1;
    return try_once(job, spec, true, error);
}

int power_reset(struct job *job, struct error *error)
{
    job_drop_needs(job);
    vm_connections_cut(job->connections);
    return backend_stop(job->backend, &job->address.vm, &job->task, error);
}

int power_off(struct job *job, struct error *error)
{
    job_drop_needs(job);
    vm_connections_close(job->connections);
    return backend_stop(job->backend, &job->address.vm, &job->task, error);
}
