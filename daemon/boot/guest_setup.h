/* Turns a guest that knows nothing into the project's, through its agent. */
#pragma once

#include "daemon/boot/boot_assets.h"

/*
 * All up to podman's first answer. It adds what it learns to `facts`. `assets` is NULL if the spec
 * has no `boot`. Blocks.
 */
int guest_setup_system(struct job *job, const struct backend_spec *spec,
                       const struct boot_assets *assets, struct vm_facts *facts,
                       struct error *error);
/* Then runs the project's own code: provision scripts, and containers that should come back. */
int guest_setup_project(const struct job *job, const struct vm_facts *facts, struct error *error);
/* Adds the variables that every command in the guest gets, as NAME=VALUE. */
void guest_setup_variables(const struct plan *plan, bool has_builder, struct text_list *variables);
