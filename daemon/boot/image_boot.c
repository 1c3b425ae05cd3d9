#include "daemon/boot/image_boot.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"
#include "daemon/boot/primed_template.h"
#include "daemon/boot/seed.h"
#include "daemon/boot/template.h"
#include "daemon/boot/template_maker.h"
#include "daemon/job/power.h"
#include "provision/image.h"
#include "store/data_disk.h"
#include "store/home.h"

#define ROOM_NEEDED (64 * MIB)

enum {
    QUICK_FAILURE_MS = 30000
};

struct image_boot {
    struct job *job;
    const struct boot_assets *assets;
    image_boot_attempt *attempt;
    void *context;
    const char *template_key; /* NULL for a cold boot */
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
    if (job->plan->minimum_isolation == ISOLATION_VM)
        return error_fail(error, "isolation.minimum is vm, but this VM would be emulated: %s",
                          reason);
    task_report(&job->task, TASK_NOTICE,
                "using emulation, which is slow and no security boundary: %s", reason);
    return 0;
}

int image_boot_prepare(struct job *job, struct boot_assets *assets, struct vm_facts *facts,
                       struct error *error)
{
    if (check_room(error) < 0)
        return -1;
    if (boot_assets_gather(job, assets, error) < 0)
        return -1;
    facts->image = image_describe(assets->image);
    facts->accelerator = assets->host.accelerator;
    text_store(facts->accelerator_reason, sizeof(facts->accelerator_reason), assets->host.reason);
    return check_accelerator(job, &assets->host, error);
}

/* Whether the failure may be chance or the template's, so that another start could do better. */
static bool is_worth_another_try(const struct error *error)
{
    return error->code != ERROR_CANCELLED && error->code != ERROR_SETUP;
}

/* `primed` may be NULL, and then `template` too. */
static int boot(const struct image_boot *start, const char *template, const char *primed,
                struct error *error)
{
    struct job *job = start->job;
    /* Nothing may be writing the disks while their chain is read. */
    if (power_reset(job, error) < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list chain = {0};
    if (data_disk_chain(&job->project, &chain, error) < 0)
        return -1;
    const struct text_list data_backing = {chain.items + 1, chain.count - 1};
    AUTO_TEXT_LIST struct text_list system_backing = {0};

    AUTO_FREE char *system = boot_assets_system_disk(job->address.run_folder);
    AUTO_FREE char *data_folder = path_parent(chain.items[0]);
    struct backend_boot boot =
        boot_assets_describe(start->assets, template, primed, &system_backing);
    boot.system_disk = system;
    boot.data_disk = chain.items[0];
    boot.data_backing = &data_backing;
    boot.data_folder = data_folder;
    /* The disk may have grown since the plan was made, and must never be cut. */
    const uint64_t size = data_disk_size(&job->project);
    if (!size)
        return error_fail(error, "%s cannot be read as a disk", boot.data_disk);
    boot.data_bytes = MAX(job->plan->disk, size);
    task_report(&job->task, TASK_STEP, "%s", template ? "Starting the VM" : "Booting the VM");
    return start->attempt(start->context, &boot, error);
}

/*
 * A quick failure may be chance, such as a process that was killed. Trying again costs far less
 * than a cold boot and a new template.
 */
static int boot_warm(const struct image_boot *start, const char *template, struct error *error)
{
    const int64_t began = clock_now();
    if (boot(start, template, NULL, error) == 0)
        return 0;
    if (!is_worth_another_try(error) || clock_now() - began > QUICK_FAILURE_MS)
        return -1;
    task_report(&start->job->task, TASK_DETAIL, "trying again: %s", error->message);
    return boot(start, template, NULL, error);
}

static int ensure_data_disk(const struct image_boot *start, struct error *error)
{
    const struct job *job = start->job;
    AUTO_FREE char *seed = seed_find(start->assets, job->plan->disk, &job->task);
    return data_disk_ensure(&job->project, seed, error);
}

static int boot_cold(const struct image_boot *start, struct error *error)
{
    return ensure_data_disk(start, error) < 0 ? -1 : boot(start, NULL, NULL, error);
}

/* The template's builder begins afterwards, so that it takes no time from this boot. */
static int boot_ahead_of_template(const struct image_boot *start, struct error *error)
{
    const struct job *job = start->job;
    AUTO_FREE char *failure = template_maker_failure(start->template_key);
    if (failure)
        task_report(&job->task, TASK_NOTICE,
                    "booting cold, because no template of this size could be made: %s", failure);
    else
        task_report(&job->task, TASK_NOTICE,
                    "booting cold; a template for this number of CPUs and this memory is made in "
                    "the background, so that later starts are quick");
    if (boot_cold(start, error) < 0)
        return -1;
    template_maker_begin(job, start->assets, start->template_key);
    return 0;
}

static int boot_primed(const struct image_boot *start, const char *template, const char *primed,
                       struct error *error)
{
    AUTO_FREE char *disk = path_join(primed, PRIMED_TEMPLATE_DISK);
    if (data_disk_ensure(&start->job->project, disk, error) < 0)
        return -1;
    task_report(&start->job->task, TASK_TRACE, "host: making the data disk");
    return boot(start, template, primed, error);
}

/* The disk may be what was at fault, and nothing of the project's has run on it yet. */
static int undo_primed(const struct image_boot *start, struct error *error)
{
    struct job *job = start->job;
    task_report(&job->task, TASK_DETAIL, "trying again: %s", error->message);
    if (power_reset(job, error) < 0)
        return -1;
    AUTO_FREE char *disk = data_disk_path(&job->project);
    return file_remove_tree(disk, error);
}

/* `template` is NULL if none could be had, for the reason in `error`. */
static int boot_warm_or_cold(const struct image_boot *start, const char *template,
                             struct error *error)
{
    const struct task *task = &start->job->task;
    struct error disk_error;
    if (ensure_data_disk(start, &disk_error) < 0) {
        *error = disk_error;
        return -1;
    }
    task_report(task, TASK_TRACE, "host: checking the data disk");
    if (template && boot_warm(start, template, error) == 0) {
        template_note_load(template, true);
        return 0;
    }
    if (!is_worth_another_try(error))
        return -1;
    task_report(task, TASK_NOTICE,
                "booting cold, because the VM could not resume from a saved copy: %s",
                error->message);
    if (boot(start, NULL, NULL, error) < 0)
        return -1;
    /* Only now is it clear that the template was at fault, and not the project or the host. */
    if (template)
        template_note_load(template, false);
    return 0;
}

static int boot_new_project(const struct image_boot *start, const char *template,
                            struct error *error)
{
    AUTO_FREE char *primed = primed_template_find(start->job, template);
    if (primed && boot_primed(start, template, primed, error) == 0) {
        template_note_load(primed, true);
        return 0;
    }
    if (primed && (!is_worth_another_try(error) || undo_primed(start, error) < 0))
        return -1;
    if (boot_warm_or_cold(start, template, error) < 0)
        return -1;
    if (primed)
        template_note_load(primed, false);
    else
        template_maker_begin(start->job, start->assets, start->template_key);
    return 0;
}

int image_boot_run(struct job *job, const struct boot_assets *assets, image_boot_attempt *attempt,
                   void *context, struct error *error)
{
    struct image_boot start = {
        .job = job, .assets = assets, .attempt = attempt, .context = context};
    if (job->cold || !job->backend->memory)
        return boot_cold(&start, error);
    AUTO_FREE char *key = template_key(job->plan, assets, error);
    start.template_key = key;
    if (key && template_lacks_only_size(key, &job->task))
        return boot_ahead_of_template(&start, error);
    /* This comes before the data disk, since making a template also makes better seeds. */
    AUTO_FREE char *template = key ? template_obtain(job, assets, key, error) : NULL;
    if (!template && !is_worth_another_try(error))
        return -1;
    task_report(&job->task, TASK_TRACE, "host: finding the template");
    if (template && primed_template_suits(job))
        return boot_new_project(&start, template, error);
    return boot_warm_or_cold(&start, template, error);
}
