#include "daemon/lifecycle/boot_assets.h"

#include <stdlib.h>

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "provision/cache.h"
#include "provision/image.h"
#include "provision/payload.h"

int boot_assets_gather(const struct job *job, struct boot_assets *assets, struct error *error)
{
    *assets =
        (struct boot_assets){.image = image_obtain(json_at(job->plan, "images"), &job->task, error),
                             .backing = json_array()};
    AUTO_FREE char *payload =
        assets->image ? payload_obtain(assets->image, &job->task, error) : NULL;
    if (!payload)
        return -1;
    AUTO_FREE char *system = path_join(assets->image, "system.qcow2");
    assets->kernel = path_join(assets->image, "kernel");
    assets->initrd = path_join(payload, "initrd");
    boot_assets_stack(assets, system);
    enum accelerator wanted;
    accelerator_parse(json_text(job->plan, "accel"), &wanted);
    return job->backend->probe(wanted, assets->kernel, &assets->host, &job->task, error);
}

void boot_assets_stack(struct boot_assets *assets, const char *disk)
{
    free(assets->base_disk);
    assets->base_disk = text_copy(disk);
    json_array_append_new(assets->backing, json_string(disk));
}

bool boot_assets_have_layer(const struct boot_assets *assets)
{
    return json_array_size(assets->backing) > 1;
}

struct machine boot_assets_machine(const struct job *job, const struct boot_assets *assets)
{
    return (struct machine){
        .architecture = host_architecture(),
        .accelerator = assets->host.accelerator,
        .cpus = (unsigned)json_count(job->plan, "cpus"),
        .memory = json_count(job->plan, "memory"),
        .kernel = assets->kernel,
        .initrd = assets->initrd,
        .base_disk = assets->base_disk,
        .backing = assets->backing,
    };
}

int boot_assets_digest(const struct boot_assets *assets, struct digest *digest, struct error *error)
{
    digest_start(digest);
    digest_add_text(digest, assets->base_disk);
    return digest_add_stamp(digest, assets->base_disk, error);
}

void boot_assets_collect(const struct task *task)
{
    cache_collect(task, "templates", 14, 6);
    cache_collect(task, "payloads", 14, 2);
    cache_collect(task, "layers", 90, 20);
    cache_collect(task, "seeds", 90, 8);
    cache_collect(task, "images", 90, 4);
}

void boot_assets_free(struct boot_assets *assets)
{
    free(assets->image);
    free(assets->kernel);
    free(assets->initrd);
    free(assets->base_disk);
    json_decref(assets->backing);
}
