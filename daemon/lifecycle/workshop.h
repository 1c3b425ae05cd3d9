/* A short-lived VM with no shares and no project's data, in which a template or a layer is made. */
#pragma once

#include "daemon/lifecycle/materials.h"

/* The start of a workshop's folder name in the run folder. */
#define WORKSHOP_PREFIX "w-"

struct workshop {
    const struct job *job;
    const struct materials *materials;
    struct machine machine;
    struct task task; /* the job's, but with needs of its own */
    struct guest guest;
    const char *ruleset;
    struct digest_text ruleset_mark;
};

typedef int workshop_function(struct workshop *workshop, const char *draft, struct error *error);

/* A machine folder that the next yardd would clear away. Caller frees. */
char *workshop_new_folder(void);
/*
 * Boots one, with its system disk as DRAFT/system.qcow2 and a scratch data disk mounted, runs
 * `work`, and destroys it. It gets the network of `plan`, or none if that is NULL. Blocks.
 */
int workshop_run(const struct job *job, const struct materials *materials, json_t *plan,
                 const char *draft, workshop_function *work, struct error *error);
