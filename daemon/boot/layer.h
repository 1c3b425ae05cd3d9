/* Layers: disks on top of the image that hold a project's packages. */
#pragma once

#include "daemon/boot/boot_assets.h"

enum layer_outcome {
    LAYER_FAILED,
    LAYER_OUTDATED, /* it could not be built, and the project's last good one took its place */
    LAYER_CURRENT,  /* or the plan needs none */
};

/*
 * Stacks the layer with the plan's `packages` and image scripts on the assets, building it if
 * need be. Unless it is current, the error says what went wrong. Blocks.
 */
enum layer_outcome layer_apply(const struct job *job, struct boot_assets *assets,
                               struct error *error);
