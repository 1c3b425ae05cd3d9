#include "daemon/boot/seed.h"

#include "backends/calls.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "daemon/job/guest_steps.h"
#include "provision/cache.h"
#include "store/data_disk.h"

#define SEED_FILE "seed.qcow2"

static const uint64_t sizes[] = {DATA_DISK_SMALLEST, DATA_DISK_DEFAULT};

struct seed_source {
    const struct job *builder;
    const char *disk;
    uint64_t bytes;
};

static char *key_of(const struct boot_assets *assets, uint64_t bytes)
{
    return text_format("%s-%ju", path_name(assets->image), (uintmax_t)(bytes / GIB));
}

char *seed_find(const struct boot_assets *assets, uint64_t bytes, const struct task *task)
{
    for (size_t i = COUNT_OF(sizes); i-- > 0;) {
        AUTO_FREE char *key = key_of(assets, sizes[i]);
        AUTO_FREE char *folder = sizes[i] <= bytes ? cache_find(task, "seeds", key) : NULL;
        if (folder)
            return path_join(folder, SEED_FILE);
    }
    return path_join(assets->image, SEED_FILE);
}

static int grow_and_copy(void *context, const char *draft, const struct task *task,
                         struct error *error)
{
    const struct seed_source *source = context;
    const struct job *builder = source->builder;
    AUTO_FREE char *path = path_join(draft, SEED_FILE);
    if (backend_grow_disk(builder->backend, &builder->address.vm, source->bytes, task, error) < 0)
        return -1;
    json_t *size = json_pack("{sI}", "bytes", (json_int_t)source->bytes);
    if (guest_call(&builder->guest, "disk-grow", size, NULL, error) < 0)
        return -1;
    if (guest_steps_freeze_disk(&builder->guest, error) < 0)
        return -1;
    if (file_copy(source->disk, path, error) < 0)
        return -1;
    return guest_steps_thaw_disk(&builder->guest, error);
}

int seed_keep(const struct job *builder, const struct boot_assets *assets, const char *disk,
              struct error *error)
{
    /* Seeds go to every project, so a guest on one project's layer must not write them. */
    if (boot_assets_have_layer(assets) || !builder->backend->disks)
        return 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct seed_source source = {builder, disk, sizes[i]};
        AUTO_FREE char *key = key_of(assets, sizes[i]);
        const struct cache_recipe recipe = {
            .kind = "seeds", .key = key, .build = grow_and_copy, .context = &source};
        AUTO_FREE char *folder = cache_obtain(&recipe, &builder->task, error);
        if (!folder)
            return -1;
    }
    return 0;
}
