#include "daemon/boot/boot_assets.h"

#include <stdlib.h>

#include "backends/calls.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/boot/trial_start.h"
#include "daemon/host/diagnosis.h"
#include "provision/cache.h"
#include "provision/image.h"
#include "provision/payload.h"

static int check_host_if_new(const struct job *job, struct error *error)
{
    if (image_check_sources(&job->plan->images, error) < 0)
        return -1;
    AUTO_FREE char *image = image_find(&job->plan->images, &job->task);
    if (image)
        return 0;
    if (diagnosis_check(job->plan, &job->task, error) < 0)
        return -1;
    return trial_start_run(job, error);
}

int boot_assets_gather(const struct job *job, struct boot_assets *assets, struct error *error)
{
    if (check_host_if_new(job, error) < 0)
        return -1;
    assets->image = image_obtain(&job->plan->images, &job->task, error);
    if (!assets->image)
        return -1;
    AUTO_FREE char *payload = payload_obtain(assets->image, &job->task, error);
    if (!payload)
        return -1;
    AUTO_FREE char *system = boot_assets_system_disk(assets->image);
    assets->kernel = path_join(assets->image, "kernel");
    assets->initrd = path_join(payload, "initrd");
    boot_assets_stack(assets, system);
    return backend_probe(job->backend, job->plan->accelerator, assets->kernel, &assets->host,
                         &job->task, error);
}

void boot_assets_copy(struct boot_assets *to, const struct boot_assets *from)
{
    to->image = text_copy(from->image);
    to->kernel = text_copy(from->kernel);
    to->initrd = text_copy(from->initrd);
    text_list_add_all(&to->disks, &from->disks);
    to->host = from->host;
}

void boot_assets_free(struct boot_assets *assets)
{
    free(assets->image);
    free(assets->kernel);
    free(assets->initrd);
    text_list_free(&assets->disks);
}

char *boot_assets_system_disk(const char *folder)
{
    return path_join(folder, "system.qcow2");
}

void boot_assets_stack(struct boot_assets *assets, const char *disk)
{
    struct text_list disks = {0};
    text_list_add(&disks, disk);
    text_list_add_all(&disks, &assets->disks);
    text_list_free(&assets->disks);
    assets->disks = disks;
}

bool boot_assets_have_layer(const struct boot_assets *assets)
{
    return assets->disks.count > 1;
}

static void add_system_disk(struct text_list *disks, const char *folder)
{
    AUTO_FREE char *disk = boot_assets_system_disk(folder);
    text_list_add(disks, disk);
}

struct backend_boot boot_assets_describe(const struct boot_assets *assets, const char *template,
                                         const char *primed, struct text_list *backing)
{
    if (primed)
        add_system_disk(backing, primed);
    if (template)
        add_system_disk(backing, template);
    text_list_add_all(backing, &assets->disks);
    return (struct backend_boot){
        .architecture = host_architecture(),
        .accelerator = assets->host.accelerator,
        .kernel = assets->kernel,
        .initrd = assets->initrd,
        .template = primed ? primed : template,
        .primed = primed != NULL,
        .system_backing = backing,
    };
}

int boot_assets_digest(const struct boot_assets *assets, struct digest *digest, struct error *error)
{
    const char *top = assets->disks.items[0];
    digest_start(digest);
    digest_add_text(digest, top);
    return digest_add_stamp(digest, top, error);
}

void boot_assets_collect(const struct task *task)
{
    static const struct {
        const char *kind;
        unsigned unused_days;
        size_t kept;
    } limits[] = {
        {"templates", 14, 12}, {"payloads", 14, 2}, {"layers", 90, 20},
        {"seeds", 90, 8},      {"images", 90, 4},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        cache_collect(task, limits[i].kind, limits[i].unused_days, limits[i].kept);
}
