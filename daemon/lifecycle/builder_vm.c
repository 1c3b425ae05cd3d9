#include "daemon/lifecycle/builder_vm.h"

#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/lifecycle/seed.h"
#include "daemon/lifecycle/setup.h"
#include "egress/egress.h"
#include "provision/ruleset.h"
#include "store/data_disk.h"
#include "store/grants.h"
#include "store/home.h"

struct wiring {
    struct builder_vm builder;
    json_t *plan, *grants;
    const char *console_log;
    struct egress *egress;
};

static void wire(void *context)
{
    static const struct agent_connection_handler handler = {NULL, egress_accept};
    struct wiring *wiring = context;
    struct builder_vm *builder = &wiring->builder;
    wiring->egress = egress_new(NULL, NULL, NULL);
    egress_configure(wiring->egress, wiring->plan, wiring->grants, builder->job->settings);
    builder->ruleset = ruleset_render(egress_policy(wiring->egress), &builder->ruleset_mark);
    builder->guest.agent = agent_connection_new(builder->machine.folder, wiring->console_log,
                                                &handler, wiring->egress);
}

static void unwire(void *context)
{
    const struct wiring *wiring = context;
    agent_connection_free(wiring->builder.guest.agent);
    egress_free(wiring->egress);
}

static int open_and_work(struct builder_vm *builder, const char *draft, builder_vm_function *work,
                         struct error *error)
{
    const struct job *job = builder->job;
    const struct guest *guest = &builder->guest;
    AUTO_FREE char *seed = seed_find(job, builder->assets, DATA_DISK_SMALLEST);
    json_auto_t *disk = NULL;
    if (file_copy(seed, builder->machine.data_disk, error) < 0 ||
        setup_boot(job->backend, &builder->machine, guest, &builder->task, error) < 0 ||
        setup_identity(guest, "", NULL, error) < 0 ||
        guest_call(guest, "disk-open",
                   json_pack("{sI}", "bytes", (json_int_t)builder->machine.data_bytes), &disk,
                   error) < 0 ||
        setup_await_engine(guest, guest->timeout_ms, error) < 0 ||
        (!json_flag(disk, "ready") && setup_run(guest, "first-use", error) < 0) ||
        seed_keep(builder, error) < 0)
        return -1;
    return work(builder, draft, error);
}

char *builder_vm_new_folder(void)
{
    return text_format("%s/" BUILDER_VM_PREFIX "%s", home_places()->run, digest_random(8).text);
}

int builder_vm_run(const struct job *job, const struct boot_assets *assets, json_t *plan,
                   const char *draft, builder_vm_function *work, struct error *error)
{
    AUTO_FREE char *folder = builder_vm_new_folder();
    AUTO_FREE char *system = path_join(draft, "system.qcow2");
    AUTO_FREE char *data = path_join(draft, "scratch.qcow2");
    AUTO_FREE char *console_log = project_file(&job->project, "console.log");
    struct project owner;
    project_from_json(json_at(job->plan, "project"), &owner);
    json_auto_t *grants = grants_read(&owner, error);
    if (!grants)
        return -1;
    struct wiring wiring = {
        .grants = grants,
        .builder = {.job = job,
                    .assets = assets,
                    .machine = boot_assets_machine(job, assets),
                    .task = job->task,
                    .guest = {NULL, &wiring.builder.task, GUEST_CALL_MS}},
        .plan = plan,
        .console_log = console_log,
    };
    struct builder_vm *builder = &wiring.builder;
    builder->machine.folder = folder;
    builder->machine.system_disk = system;
    builder->machine.data_disk = data;
    builder->machine.data_bytes = DATA_DISK_SMALLEST;
    loop_call(wire, &wiring);
    AUTO_FREE const char *ruleset = builder->ruleset;

    int result = open_and_work(builder, draft, work, error);
    setup_drop_needs(&builder->task);
    if (result < 0)
        job_quote_machine(job->backend, folder, console_log, error);
    struct error later;
    if (setup_destroy(job->backend, folder, &builder->guest, result < 0 ? &later : error) < 0)
        result = -1;
    loop_call(unwire, &wiring);
    unlink(data);
    return result;
}
