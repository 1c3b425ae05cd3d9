#include "daemon/lifecycle/seed.h"

#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "provision/cache.h"
#include "store/data_disk.h"

#define SEED_FILE "seed.qcow2"

static const uint64_t sizes[] = {DATA_DISK_SMALLEST, DATA_DISK_DEFAULT};

struct order {
    const struct builder_vm *builder;
    uint64_t bytes;
};

static char *key_of(const struct boot_assets *assets, uint64_t bytes)
{
    return text_format("%s-%ju", path_name(assets->image), (uintmax_t)(bytes / GIB));
}

char *seed_find(const struct job *job, const struct boot_assets *assets, uint64_t bytes)
{
    for (size_t i = COUNT_OF(sizes); i-- > 0;) {
        AUTO_FREE char *key = key_of(assets, sizes[i]);
        AUTO_FREE char *folder = sizes[i] <= bytes ? cache_find(&job->task, "seeds", key) : NULL;
        if (folder)
            return path_join(folder, SEED_FILE);
    }
    return path_join(assets->image, SEED_FILE);
}

static int grow_and_copy(void *context, const char *draft, const struct task *task,
                         struct error *error)
{
    const struct order *order = context;
    const struct machine *machine = &order->builder->machine;
    const struct guest *guest = &order->builder->guest;
    AUTO_FREE char *path = path_join(draft, SEED_FILE);
    if (order->builder->job->backend->grow_disk(machine->folder, order->bytes, task, error) < 0 ||
        guest_call(guest, "disk-grow", json_pack("{sI}", "bytes", (json_int_t)order->bytes), NULL,
                   error) < 0 ||
        guest_call(guest, "disk-freeze", json_pack("{sb}", "frozen", true), NULL, error) < 0 ||
        file_copy(machine->data_disk, path, error) < 0)
        return -1;
    return guest_call(guest, "disk-freeze", NULL, NULL, error);
}

int seed_keep(const struct builder_vm *builder, struct error *error)
{
    /* Seeds go to every project, so a guest on one project's layer must not write them. */
    if (boot_assets_have_layer(builder->assets))
        return 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct order order = {builder, sizes[i]};
        AUTO_FREE char *key = key_of(builder->assets, sizes[i]);
        const struct cache_recipe recipe = {"seeds", key, NULL, grow_and_copy, &order};
        AUTO_FREE char *folder = cache_obtain(&recipe, &builder->task, error);
        if (!folder)
            return -1;
    }
    return 0;
}
