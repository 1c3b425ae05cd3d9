#include "daemon/boot/trial_start.h"

#include "backends/calls.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "store/home.h"

static int make_disk(const char *path, const struct task *task, struct error *error)
{
    const struct program create = {
        .arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-f", "qcow2", path, "1M")};
    return program_run(&create, task, error);
}

static struct plan *plan_smallest_vm(const char *shared)
{
    struct plan *plan = plan_new();
    plan->cpus = 1;
    plan->memory = 128 * MIB;
    text_store(plan->project.path, sizeof(plan->project.path), shared);
    share_list_add(&plan->shares, shared, true);
    return plan;
}

static int start_empty_vm(const struct job *job, struct backend_vm *vm,
                          struct backend_started *started, struct error *error)
{
    const struct backend *backend = job->backend;
    AUTO_FREE char *base = path_join(vm->run_folder, "base.qcow2");
    AUTO_FREE char *system = path_join(vm->run_folder, "system.qcow2");
    AUTO_FREE char *data = path_join(vm->run_folder, "data.qcow2");
    /* A share's path has no link in it, and the run folder's may. */
    AUTO_FREE char *shared =
        text_format("%s/run/%s/shared", home_places()->state, path_name(vm->run_folder));
    if (file_make_folders(shared, 0700, error) < 0)
        return -1;
    if (make_disk(base, &job->task, error) < 0 || make_disk(data, &job->task, error) < 0)
        return -1;

    AUTO_PLAN const struct plan *plan = plan_smallest_vm(shared);
    AUTO_TEXT_LIST struct text_list backing = {0};
    text_list_add(&backing, base);
    const struct backend_boot boot = {
        .architecture = host_architecture(),
        /* Whether KVM runs a guest cannot be told without a kernel. */
        .accelerator = ACCELERATOR_TCG,
        .system_disk = system,
        .system_backing = &backing,
        .data_disk = data,
        .data_bytes = MIB,
    };
    struct backend_spec spec = {.vm = *vm, .plan = plan, .boot = &boot};
    if (backend_create(backend, &spec, false, &job->task, error) < 0)
        return -1;
    if (backend_start(backend, &spec, started, &job->task, error) < 0)
        return -1;
    vm->ticket = started->ticket;
    spec.vm = *vm;
    if (!backend->shares)
        return 0;
    return backend_offer_shares(backend, &spec, &job->task, error);
}

int trial_start_run(const struct job *job, struct error *error)
{
    struct vm_address address;
    struct backend_started started = {0};
    vm_address_of_new_builder(&address);
    int result = start_empty_vm(job, &address.vm, &started, error);
    if (result < 0 && error->code == ERROR_FAILED)
        error->code = ERROR_SETUP;
    struct error later;
    if (backend_stop(job->backend, &address.vm, &job->task, result < 0 ? &later : error) < 0)
        result = -1;
    backend_started_free(&started);
    return result;
}
