/* Names of images, read as Docker reads them. */
#pragma once

#include "common/text_list.h"

/*
 * What Docker understands before the name: its registry and "library/", as far as they are missing.
 */
const char *image_reference_prefix(const char *name);

/* The caller frees what these two give. */
/* "app" becomes "docker.io/library/app:latest". An image's ID stays as it is. */
char *image_reference_complete(const char *name);
/* Such as "docker.io" or "localhost:5000". NULL for an ID. */
char *image_reference_registry(const char *name);

/* Adds each of their registries once. */
void image_reference_add_registries(const struct text_list *names, struct text_list *registries);
