/*
 * Unused data disks, from which new ones are copied. The image has an empty one. The cache keeps
 * two that have the busybox image: the smallest, and one of the default size, which spares most new
 * projects the growing of a file system. Every call blocks.
 */
#pragma once

#include "daemon/boot/boot_assets.h"

/* The best seed for a disk of `bytes`. Caller frees. */
char *seed_find(const struct boot_assets *assets, uint64_t bytes, const struct task *task);
/* Makes those that the cache lacks from a builder's disk, which must be of the smallest size. */
int seed_keep(const struct job *builder, const struct boot_assets *assets, const char *disk,
              struct error *error);
