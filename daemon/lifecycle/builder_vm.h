/* A short-lived VM with no shares and no project's data, in which a template or a layer is made. */
#pragma once

#include "daemon/lifecycle/boot_assets.h"

/* The start of a builder's folder name in the run folder. */
#define BUILDER_VM_PREFIX "w-"

struct builder_vm {
    const struct job *job;
    const struct boot_assets *assets;
    struct machine machine;
    struct task task; /* the job's, but with needs of its own */
    struct guest guest;
    const char *ruleset;
    struct digest_text ruleset_mark;
};

typedef int builder_vm_function(struct builder_vm *builder, const char *draft, struct error *error);

/* A machine folder that the next yardd would clear away. Caller frees. */
char *builder_vm_new_folder(void);
/*
 * Boots one, with its system disk as DRAFT/system.qcow2 and a scratch data disk mounted, runs
 * `work`, and destroys it. It gets the network of `plan`, or none if that is NULL. Blocks.
 */
int builder_vm_run(const struct job *job, const struct boot_assets *assets, json_t *plan,
                   const char *draft, builder_vm_function *work, struct error *error);
