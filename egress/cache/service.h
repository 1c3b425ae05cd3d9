/* The cache's process: a mirror of registries for one VM. docs/image-cache.md has the rules. */
#pragma once

#include "common/error.h"

/* Before the process is confined. `size` is a number of bytes. Gives the store's folder, or -1. */
int cache_service_prepare(const char *cache, const char *size, const char *certificate_file,
                          struct error *error);
/* Serves each request on a thread of its own, until the filtering process hangs up. */
void cache_service_run(void);
