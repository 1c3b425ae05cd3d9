#pragma once

#include "daemon/lifecycle/boot_assets.h"

/*
 * Stacks the layer with the plan's `packages` and image scripts on the assets, building it if
 * need be. If that fails, the project's last good layer takes its place: the result is then 1,
 * and the error says what went wrong. Blocks.
 */
int layer_apply(const struct job *job, struct boot_assets *assets, struct error *error);
