#include "daemon/lifecycle/workshop.h"

#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/egress/egress.h"
#include "daemon/lifecycle/seed.h"
#include "daemon/lifecycle/setup.h"
#include "daemon/store/data_disk.h"
#include "daemon/store/grants.h"
#include "daemon/store/home.h"
#include "provision/ruleset.h"

struct wiring {
    struct workshop workshop;
    json_t *plan, *grants;
    const char *console_log;
    struct egress *egress;
};

static void wire(void *context)
{
    static const struct link_handler handler = {NULL, egress_accept};
    struct wiring *wiring = context;
    struct workshop *workshop = &wiring->workshop;
    wiring->egress = egress_new(NULL, NULL, NULL);
    egress_configure(wiring->egress, wiring->plan, wiring->grants, workshop->job->settings);
    workshop->ruleset = ruleset_render(egress_policy(wiring->egress), &workshop->ruleset_mark);
    workshop->guest.link =
        link_new(workshop->machine.folder, wiring->console_log, &handler, wiring->egress);
}

static void unwire(void *context)
{
    const struct wiring *wiring = context;
    link_free(wiring->workshop.guest.link);
    egress_free(wiring->egress);
}

static int open_and_work(struct workshop *workshop, const char *draft, workshop_function *work,
                         struct error *error)
{
    const struct job *job = workshop->job;
    const struct guest *guest = &workshop->guest;
    AUTO_FREE char *seed = seed_find(job, workshop->materials, DATA_DISK_SMALLEST);
    json_auto_t *disk = NULL;
    if (file_copy(seed, workshop->machine.data_disk, error) < 0 ||
        setup_boot(job->backend, &workshop->machine, guest, &workshop->task, error) < 0 ||
        setup_identity(guest, "", NULL, error) < 0 ||
        guest_call(guest, "disk-open",
                   json_pack("{sI}", "bytes", (json_int_t)workshop->machine.data_bytes), &disk,
                   error) < 0 ||
        setup_await_engine(guest, guest->timeout_ms, error) < 0 ||
        (!json_flag(disk, "ready") && setup_run(guest, "first-use", error) < 0) ||
        seed_keep(workshop, error) < 0)
        return -1;
    return work(workshop, draft, error);
}

char *workshop_new_folder(void)
{
    return text_format("%s/" WORKSHOP_PREFIX "%s", home_places()->run, digest_random(8).text);
}

int workshop_run(const struct job *job, const struct materials *materials, json_t *plan,
                 const char *draft, workshop_function *work, struct error *error)
{
    AUTO_FREE char *folder = workshop_new_folder();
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
        .workshop = {.job = job,
                     .materials = materials,
                     .machine = materials_machine(job, materials),
                     .task = job->task,
                     .guest = {NULL, &wiring.workshop.task, GUEST_CALL_MS}},
        .plan = plan,
        .console_log = console_log,
    };
    struct workshop *workshop = &wiring.workshop;
    workshop->machine.folder = folder;
    workshop->machine.system_disk = system;
    workshop->machine.data_disk = data;
    workshop->machine.data_bytes = DATA_DISK_SMALLEST;
    loop_call(wire, &wiring);
    AUTO_FREE const char *ruleset = workshop->ruleset;

    int result = open_and_work(workshop, draft, work, error);
    setup_drop_needs(&workshop->task);
    if (result < 0)
        job_quote_machine(job->backend, folder, console_log, error);
    struct error later;
    if (setup_destroy(job->backend, folder, &workshop->guest, result < 0 ? &later : error) < 0)
        result = -1;
    loop_call(unwire, &wiring);
    unlink(data);
    return result;
}
