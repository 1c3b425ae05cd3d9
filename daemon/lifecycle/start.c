#include <sys/param.h>
#include <sys/statvfs.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "config/shares.h"
#include "daemon/host/diagnosis.h"
#include "daemon/lifecycle/guest_setup.h"
#include "daemon/lifecycle/layer.h"
#include "daemon/lifecycle/runtime.h"
#include "daemon/lifecycle/seed.h"
#include "daemon/lifecycle/setup.h"
#include "daemon/lifecycle/template.h"
#include "daemon/lifecycle/trial_start.h"
#include "daemon/repo/warnings.h"
#include "provision/image.h"
#include "store/data_disk.h"
#include "store/home.h"

#define ROOM_NEEDED (64 * MIB)

enum {
    QUICK_FAILURE_MS = 30000
};

static int check_room(struct error *error)
{
    struct statvfs room;
    if (statvfs(home_projects(), &room) < 0 || room.f_bavail * room.f_frsize >= ROOM_NEEDED)
        return 0;
    error_fail(error, "the host's disk is full: %s has %s free", home_places()->state,
               units_size(room.f_bavail * room.f_frsize).text);
    return error_hint(error, "make room there, then run `yard up` again");
}

static int check_accelerator(const struct job *job, const struct backend_host *host,
                             struct error *error)
{
    if (host->accelerator == ACCELERATOR_KVM)
        return 0;
    const char *reason = *host->reason ? host->reason : "YARD_ACCEL is tcg";
    if (text_equal(json_text(job->plan, "isolation.minimum"), "vm"))
        return error_fail(error, "isolation.minimum is vm, but this VM would be emulated: %s",
                          reason);
    task_report(&job->task, TASK_NOTICE,
                "using emulation, which is slow and no security boundary: %s", reason);
    return 0;
}

/* Getting an image takes minutes, so a host on which it could not run is found out first. */
static int check_host_if_new(const struct job *job, struct error *error)
{
    if (image_check_sources(json_at(job->plan, "images"), error) < 0)
        return -1;
    AUTO_FREE char *image = image_find(json_at(job->plan, "images"), &job->task);
    if (image)
        return 0;
    return diagnosis_check(job->plan, &job->task, error) < 0 ? -1 : trial_start_run(job, error);
}

/* Whether the failure may be chance or the template's, so that another start could do better. */
static bool may_pass(const struct error *error)
{
    return error->code != ERROR_CANCELLED && error->code != ERROR_SETUP;
}

/* `template` may be NULL. A machine that fails is left for the caller to destroy. */
static int boot(struct job *job, const struct boot_assets *assets, const char *template,
                struct error *error)
{
    AUTO_FREE char *system = path_join(job->machine_folder, "system.qcow2");
    AUTO_FREE char *data = data_disk_path(&job->project);
    AUTO_FREE char *saved_disk = template ? path_join(template, "system.qcow2") : NULL;
    json_auto_t *backing = json_deep_copy(assets->backing);
    AUTO_FREE char *data_folder = path_parent(data);
    data_disk_list_foreign(&job->project, backing);
    struct machine machine = boot_assets_machine(job, assets);
    machine.data_folder = data_folder;
    machine.folder = job->machine_folder;
    machine.system_disk = system;
    machine.data_disk = data;
    /* The disk may have grown since the plan was made, and must never be cut. */
    const uint64_t size = data_disk_size(&job->project);
    if (!size)
        return error_fail(error, "%s cannot be read as a disk", data);
    machine.data_bytes = MAX(json_count(job->plan, "disk"), size);
    machine.shares = json_at(job->plan, "shares");
    machine.project = job->project.path;
    machine.backing = backing;
    if (template) {
        machine.template = template;
        machine.base_disk = saved_disk;
        json_array_append_new(backing, json_string(saved_disk));
    }
    task_report(&job->task, TASK_STEP, "%s", template ? "Starting the VM" : "Booting the VM");
    json_object_set_new(job->facts, "start", json_string(template ? "warm" : "cold"));
    if (setup_destroy(job->backend, job->machine_folder, &job->guest, error) < 0 ||
        setup_boot(job->backend, &machine, &job->guest, &job->task, error) < 0)
        return -1;
    return guest_setup_system(job, assets, &machine, error);
}

/*
 * A quick failure may be chance, such as a process that was killed. Trying again costs far less
 * than a cold boot and a new template.
 */
static int boot_warm(struct job *job, const struct boot_assets *assets, const char *template,
                     struct error *error)
{
    const int64_t start = clock_now();
    if (boot(job, assets, template, error) == 0)
        return 0;
    if (!may_pass(error) || clock_now() - start > QUICK_FAILURE_MS)
        return -1;
    task_report(&job->task, TASK_DETAIL, "trying again: %s", error->message);
    return boot(job, assets, template, error);
}

static int boot_warm_or_cold(struct job *job, const struct boot_assets *assets, struct error *error)
{
    const bool warm = !job->cold && backend_can(job->backend, BACKEND_WARM_START);
    AUTO_FREE char *template = warm ? template_obtain(job, assets, error) : NULL;
    AUTO_FREE char *seed = seed_find(job, assets, json_count(job->plan, "disk"));
    struct error disk_error;
    if (warm && !template && !may_pass(error))
        return -1;
    if (data_disk_ensure(&job->project, seed, &disk_error) < 0) {
        *error = disk_error;
        return -1;
    }
    if (template && boot_warm(job, assets, template, error) == 0) {
        template_judge(template, true);
        return 0;
    }
    if (warm && !may_pass(error))
        return -1;
    if (warm)
        task_report(&job->task, TASK_NOTICE, "booting cold, because a warm start did not work: %s",
                    error->message);
    if (boot(job, assets, NULL, error) < 0)
        return -1;
    /* Only now is it clear that the template was at fault, and not the project or the host. */
    if (template)
        template_judge(template, false);
    return 0;
}

/* Gives 1 if the VM runs, but on an older layer than the plan's. */
static int start(struct job *job, struct boot_assets *assets, struct error *error)
{
    if (!file_exists(job->project.path))
        return error_fail(error, "%s no longer exists", job->project.path);
    if (check_room(error) < 0 || check_host_if_new(job, error) < 0)
        return -1;
    if (boot_assets_gather(job, assets, error) < 0 ||
        check_accelerator(job, &assets->host, error) < 0)
        return -1;
    json_decref(job->facts);
    job->facts =
        json_pack("{sO so ss ss ss}", "plan", job->plan, "image", image_describe(assets->image),
                  "accel", accelerator_name(assets->host.accelerator), "accel_reason",
                  assets->host.reason, "started", clock_stamp().text);
    struct error layer_error;
    const int layered = layer_apply(job, assets, &layer_error);
    if (!job->project.disposable)
        warnings_accept_git(&job->project, false);
    if (layered >= 0 &&
        ((!json_flag(job->plan, "overlay") && shares_prepare(job->plan, error) < 0) ||
         boot_warm_or_cold(job, assets, error) < 0 || guest_setup_project(job, error) < 0 ||
         runtime_write(job, RUNTIME_RUNNING, error) < 0))
        return -1;
    if (layered != 0)
        *error = layer_error;
    return layered;
}

int job_start(struct job *job, struct error *error)
{
    struct boot_assets assets = {0};
    struct error ignored;
    runtime_write(job, RUNTIME_STOPPED, &ignored);
    const int result = start(job, &assets, error);
    setup_drop_needs(&job->task);
    boot_assets_free(&assets);
    job->running = result >= 0;
    if (result < 0) {
        AUTO_FREE char *console_log = project_file(&job->project, "console.log");
        job_quote_machine(job->backend, job->machine_folder, console_log, error);
        job_audit_start(job, error);
        job_stop(job, &ignored);
        return -1;
    }
    job_audit_start(job, NULL);
    boot_assets_collect(&job->task);
    if (result > 0 && job->asked)
        return error_hint(error, "the VM runs on the last layer that could be built; fix the "
                                 "cause, then run `yard restart`");
    if (result > 0)
        task_report(&job->task, TASK_NOTICE, "running on an older layer: %s", error->message);
    return 0;
}
