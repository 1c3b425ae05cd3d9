/*
 * Guest images. Each is a cache entry with `kernel`, `initrd`, `system.qcow2`, an empty data disk
 * `seed.qcow2`, the image's `ca-certificates.crt`, the address of its Debian `mirror`, and a
 * record. The default one is imported, built here or prebuilt, in that order. Every call blocks;
 * the caller frees each folder.
 */
#pragma once

#include "common/os/task.h"
#include "model/image.h"

/* The keys of Debian's archive, which a build needs on any distribution. */
#define IMAGE_KEYRING_PACKAGE "debian-archive-keyring"
#define IMAGE_KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"

/* Refuses a config's `images` if none of them is for this host. Here and below, NULL is none. */
int image_check_sources(const struct image_sources *sources, struct error *error);
/* The image that a config's `images` asks for, else the default, fetched or built on first use. */
char *image_obtain(const struct image_sources *sources, const struct task *task,
                   struct error *error);
/* One that image_obtain could give without long work, or NULL. */
char *image_find(const struct image_sources *sources, const struct task *task);
/* The default image, or NULL if there is none yet. */
char *image_find_default(const struct task *task);
/* Each replaces the default image, once the new one is whole. `digest` may be empty. */
char *image_rebuild(const struct task *task, struct error *error);
char *image_refetch(const struct task *task, struct error *error);
char *image_import(const char *path, const char *digest, const struct task *task,
                   struct error *error);
struct image_summary image_describe(const char *folder);
