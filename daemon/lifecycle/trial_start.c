#include "daemon/lifecycle/trial_start.h"

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/lifecycle/builder_vm.h"
#include "store/home.h"

static int make_disk(const char *path, const struct task *task, struct error *error)
{
    const struct program create = {
        .arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-f", "qcow2", path, "1M")};
    return program_run(&create, task, error);
}

static int start_empty_machine(const struct job *job, const char *folder, struct error *error)
{
    AUTO_FREE char *base = path_join(folder, "base.qcow2");
    AUTO_FREE char *system = path_join(folder, "system.qcow2");
    AUTO_FREE char *data = path_join(folder, "data.qcow2");
    /* A share's path has no link in it, and the run folder's may. */
    AUTO_FREE char *shared =
        text_format("%s/run/%s/shared", home_places()->state, path_name(folder));
    json_auto_t *backing = json_pack("[s]", base);
    json_auto_t *shares = json_pack("[{ss sb}]", "path", shared, "writable", true);
    const struct machine machine = {
        .folder = folder,
        .architecture = host_architecture(),
        /* Whether KVM runs a guest cannot be told without a kernel. */
        .accelerator = ACCELERATOR_TCG,
        .cpus = 1,
        .memory = 128 * MIB,
        .base_disk = base,
        .system_disk = system,
        .data_disk = data,
        .data_bytes = MIB,
        .backing = backing,
        .shares = shares,
        .project = shared,
    };
    uint64_t file_limit;
    if (file_make_folders(shared, 0700, error) < 0)
        return -1;
    if (make_disk(base, &job->task, error) < 0 || make_disk(data, &job->task, error) < 0)
        return -1;
    if (job->backend->start(&machine, &job->task, error) < 0)
        return -1;
    return job->backend->share(&machine, &file_limit, &job->task, error);
}

int trial_start_run(const struct job *job, struct error *error)
{
    AUTO_FREE char *folder = builder_vm_new_folder();
    const int result = start_empty_machine(job, folder, error);
    if (result < 0 && error->code == ERROR_FAILED)
        error->code = ERROR_SETUP;
    struct error later;
    const int destroyed = job->backend->destroy(folder, result < 0 ? &later : error);
    return result < 0 ? result : destroyed;
}
