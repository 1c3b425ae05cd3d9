/* The files that a VM boots from. Each comes from the cache, or is built into it. Blocks. */
#pragma once

#include "common/digest.h"
#include "daemon/job/job.h"

struct boot_assets {
    char *image, *kernel, *initrd;
    struct text_list disks; /* the top one first: a layer's if there is one, then the image's */
    struct backend_host host;
};

/* Before it gets an image, which takes minutes, it finds out whether the host could run one. */
int boot_assets_gather(const struct job *job, struct boot_assets *assets, struct error *error);
/* `to` must be zeroed. */
void boot_assets_copy(struct boot_assets *to, const struct boot_assets *from);
void boot_assets_free(struct boot_assets *assets);

/* The system disk in the folder of an image, a layer, a template or a VM. Caller frees. */
char *boot_assets_system_disk(const char *folder);
/* Puts a disk on top of the others. */
void boot_assets_stack(struct boot_assets *assets, const char *disk);
bool boot_assets_have_layer(const struct boot_assets *assets);
/*
 * What a backend needs for a start, but for the VM's own disks. `primed` may be NULL, and then
 * `template` too. The result borrows from every argument; `backing` must be empty, and is filled.
 */
struct backend_boot boot_assets_describe(const struct boot_assets *assets, const char *template,
                                         const char *primed, struct text_list *backing);
/* Starts a cache key that changes with the top disk. */
int boot_assets_digest(const struct boot_assets *assets, struct digest *digest,
                       struct error *error);
/* Removes the cache's old entries. */
void boot_assets_collect(const struct task *task);
