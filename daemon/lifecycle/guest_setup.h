#pragma once

#include "daemon/lifecycle/boot_assets.h"

/* Turns a guest that knows nothing into the project's, up to podman's first answer. Blocks. */
int guest_setup_system(struct job *job, const struct boot_assets *assets,
                       const struct machine *machine, struct error *error);
/* Then runs the project's own code: provision scripts, and containers that should come back. */
int guest_setup_project(const struct job *job, struct error *error);
/* The variables that every command in the guest gets. */
json_t *guest_setup_variables(const json_t *plan);
