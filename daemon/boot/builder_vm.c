#include "daemon/boot/builder_vm.h"

#include <unistd.h>

#include "backends/calls.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "daemon/boot/seed.h"
#include "daemon/job/guest_steps.h"
#include "daemon/job/power.h"
#include "daemon/job/refusals.h"
#include "store/data_disk.h"

enum {
    HANG_UP_MS = 300
};

static void make_connections(void *context)
{
    struct job *job = context;
    AUTO_FREE char *console_log = job_console_log(job);
    const struct vm_connections_setup setup = {
        .console_log = console_log, .policy = job->policy, .scope = job->scope};
    job->connections = vm_connections_new(&setup);
    job->guest = (struct guest){job->connections->agent, &job->task, GUEST_CALL_MS};
}

static void free_connections(void *connections)
{
    vm_connections_free(connections);
}

static int boot_and_open_disk(struct builder_vm *builder, struct error *error)
{
    struct job *job = &builder->job;
    const struct guest *guest = &job->guest;
    const struct backend_spec spec = power_spec(job, &builder->boot, NULL);
    AUTO_FREE char *seed = seed_find(builder->assets, builder->boot.data_bytes, &job->task);
    if (file_copy(seed, builder->boot.data_disk, error) < 0)
        return -1;
    if (power_on(job, &spec, false, error) < 0)
        return -1;
    if (guest_call(guest, "identity", guest_steps_identity(""), NULL, error) < 0)
        return -1;
    json_auto_t *disk = NULL;
    json_t *size = json_pack("{sI}", "bytes", (json_int_t)builder->boot.data_bytes);
    if (guest_call(guest, "disk-open", size, &disk, error) < 0)
        return -1;
    const bool resumed = builder->boot.template != NULL;
    if (resumed && guest_call(guest, "engine-release", NULL, NULL, error) < 0)
        return -1;
    if (guest_steps_await_engine(guest, guest->timeout_ms, error) < 0)
        return -1;
    if (!json_flag(disk, "ready") && guest_steps_run_script(guest, "first-use", error) < 0)
        return -1;
    return resumed ? 0 : seed_keep(job, builder->assets, builder->boot.data_disk, error);
}

int builder_vm_run(const struct builder_vm_order *order, struct error *error)
{
    const struct job *parent = order->job;
    AUTO_FREE char *system = boot_assets_system_disk(order->draft);
    AUTO_FREE char *data = path_join(order->draft, "scratch.qcow2");
    AUTO_PLAN struct plan *plan = plan_copy(parent->plan);
    share_list_free(&plan->shares);
    AUTO_TEXT_LIST struct text_list backing = {0};
    struct builder_vm builder = {
        .job = {.project = parent->project,
                .plan = plan,
                .policy = parent->policy,
                .scope = &order->scope,
                .task = parent->task,
                .backend = parent->backend,
                .in_background = parent->in_background},
        .assets = order->assets,
        .boot = boot_assets_describe(order->assets, order->template, NULL, &backing),
    };
    struct job *job = &builder.job;
    builder.boot.system_disk = system;
    builder.boot.data_disk = data;
    builder.boot.data_bytes = order->template ? DATA_DISK_DEFAULT : DATA_DISK_SMALLEST;
    vm_address_of_new_builder(&job->address);
    loop_call(make_connections, job);

    int result = boot_and_open_disk(&builder, error);
    if (result == 0)
        result = order->work(&builder, order->draft, error);
    if (result < 0) {
        refusals_mention(job->connections, 0, &job->task);
        job_quote_vm(job, error);
    }

    struct error later;
    if (power_off(job, result < 0 ? &later : error) < 0)
        result = -1;
    loop_call(free_connections, job->connections);
    backend_started_free(&job->started);
    unlink(data);
    return result;
}

int builder_vm_save(const struct builder_vm *builder, const char *draft, struct error *error)
{
    const struct job *job = &builder->job;
    /* Once the agent has seen the hang-up, each copy of it begins by waiting for a greeting. */
    vm_connections_close(job->connections);
    if (task_sleep(&job->task, HANG_UP_MS, error) < 0)
        return -1;
    task_report(&job->task, TASK_DETAIL, "saving");
    const struct backend_spec spec = power_spec(job, &builder->boot, NULL);
    return backend_save(job->backend, &spec, draft, &job->task, error);
}
