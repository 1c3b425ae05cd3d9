/* Starts a project's VM on yard's own image and data disk: from a template, or cold. */
#pragma once

#include "daemon/boot/boot_assets.h"

/* Gathers the assets, without a layer yet, and notes in `facts` what the VM will run on. Blocks. */
int image_boot_prepare(struct job *job, struct boot_assets *assets, struct vm_facts *facts,
                       struct error *error);

/* One try at starting the VM and setting it up. */
typedef int image_boot_attempt(void *context, const struct backend_boot *boot, struct error *error);

/*
 * A warm start that fails gets a second try and then a cold boot, unless the cause is no part of a
 * template. A VM that fails in the end is left for the caller to turn off. Blocks.
 */
int image_boot_run(struct job *job, const struct boot_assets *assets, image_boot_attempt *attempt,
                   void *context, struct error *error);
