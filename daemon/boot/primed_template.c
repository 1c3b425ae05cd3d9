#include "daemon/boot/primed_template.h"

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/boot/builder_vm.h"
#include "daemon/boot/template.h"
#include "daemon/job/guest_steps.h"
#include "provision/cache.h"
#include "store/data_disk.h"

/* With the SSH agent, podman needs other settings than the saved one has read. */
bool primed_template_suits(const struct job *job)
{
    return data_disk_is_new(&job->project) && job->plan->disk == DATA_DISK_DEFAULT &&
           !job->plan->forward_ssh_agent;
}

/* It stands on the template's system disk, so it is of no use once that was made again. */
static char *key_of(const char *template, struct error *error)
{
    AUTO_FREE char *system = boot_assets_system_disk(template);
    struct digest digest;
    digest_start(&digest);
    digest_add_text(&digest, system);
    if (digest_add_stamp(&digest, system, error) < 0)
        return NULL;
    return text_format("primed-%s", digest_finish(&digest, 16).text);
}

char *primed_template_find(const struct job *job, const char *template)
{
    struct error ignored;
    AUTO_FREE char *key = key_of(template, &ignored);
    return key ? cache_find(&job->task, "templates", key) : NULL;
}

static int save_with_disk(struct builder_vm *builder, const char *draft, struct error *error)
{
    const struct guest *guest = &builder->job.guest;
    /* The disk must be whole without the guest's memory too, in case its first start fails. */
    if (guest_steps_freeze_disk(guest, error) < 0)
        return -1;
    if (guest_steps_thaw_disk(guest, error) < 0)
        return -1;
    if (builder_vm_save(builder, draft, error) < 0)
        return -1;
    AUTO_FREE char *disk = path_join(draft, PRIMED_TEMPLATE_DISK);
    return file_copy(builder->boot.data_disk, disk, error);
}

static int build(void *context, const char *draft, const struct task *task, struct error *error)
{
    (void)task;
    struct builder_vm_order *order = context;
    if (template_check_room(draft, error) < 0)
        return -1;
    order->draft = draft;
    return builder_vm_run(order, error);
}

char *primed_template_obtain(const struct job *job, const struct boot_assets *assets,
                             const char *template, struct error *error)
{
    AUTO_FREE char *key = key_of(template, error);
    if (!key || template_check_failures(key, error) < 0)
        return NULL;
    struct builder_vm_order order = {
        .job = job, .assets = assets, .template = template, .work = save_with_disk};
    const struct cache_recipe recipe = {
        .kind = "templates", .key = key, .build = build, .context = &order};
    return cache_obtain(&recipe, &job->task, error);
}
