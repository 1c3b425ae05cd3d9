/* A short-lived VM with no shares and no project's data, in which a template or a layer is made. */
#pragma once

#include "daemon/boot/boot_assets.h"

struct builder_vm {
    struct job job; /* like the one that needs the builder, but about this VM */
    const struct boot_assets *assets;
    struct backend_boot boot;
};

typedef int builder_vm_function(struct builder_vm *builder, const char *draft, struct error *error);

struct builder_vm_order {
    const struct job *job;
    const struct boot_assets *assets;
    struct policy_scope scope; /* how much of the project's live policy it gets */
    const char *draft;         /* its system disk is DRAFT/system.qcow2 */
    const char *template;      /* to resume, with a data disk of the default size; or NULL */
    builder_vm_function *work;
};

/* Boots one with a scratch data disk mounted, does the work, and turns it off. Blocks. */
int builder_vm_run(const struct builder_vm_order *order, struct error *error);
/* For `work`, as its last step: saves the VM into the draft, as a template. */
int builder_vm_save(const struct builder_vm *builder, const char *draft, struct error *error);
