/* What a machine is made from. Each piece comes from the cache, or is built into it. Blocks. */
#pragma once

#include "daemon/lifecycle/job.h"

struct boot_assets {
    char *image, *kernel, *initrd;
    char *base_disk; /* the image's, or a layer on it */
    json_t *backing;
    struct backend_host host;
};

int boot_assets_gather(const struct job *job, struct boot_assets *assets, struct error *error);
/* Puts a disk on top of the base disk, as the new base. */
void boot_assets_stack(struct boot_assets *assets, const char *disk);
bool boot_assets_have_layer(const struct boot_assets *assets);
/* A machine of the plan's shape, with no disks of its own yet. */
struct machine boot_assets_machine(const struct job *job, const struct boot_assets *assets);
/* Starts a cache key that changes with the base disk. */
int boot_assets_digest(const struct boot_assets *assets, struct digest *digest,
                       struct error *error);
void boot_assets_collect(const struct task *task);
void boot_assets_free(struct boot_assets *assets);
