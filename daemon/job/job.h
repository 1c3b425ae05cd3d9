/*
 * A job is one of the slow things that happen to a VM, written as a blocking function. It runs on a
 * thread of its own with a copy of all that it needs, and a VM has one at a time. This is what it
 * works with; daemon/lifecycle has the jobs themselves.
 */
#pragma once

#include "backends/ownership.h"
#include "daemon/channel/guest.h"
#include "daemon/job/vm_address.h"
#include "daemon/job/vm_connections.h"
#include "store/project.h"

struct job {
    struct project project;
    const struct plan *plan;             /* NULL only for a job that ends the VM */
    const struct text_list *environment; /* of the caller who chose it for this VM */
    struct live_policy *policy;
    const struct policy_scope *scope;
    struct vm_connections *connections;
    struct task task;
    struct guest guest;  /* uses `task` */
    const char *subject; /* the name of a snapshot */
    bool cold;           /* do not use a template */
    bool asked;          /* by `up`, rather than by a connection or a crash */
    bool in_background;  /* a builder's, beside the project's own VM */
    bool restored;       /* it has just put a snapshot in the data disk's place */

    const struct backend *backend;
    struct ownership ownership;
    struct vm_address address;
    struct backend_started started;

    /* The outcome. `facts` is NULL unless a VM runs, whether or not the job succeeded. */
    const struct vm_facts *facts;
    bool broken; /* it runs but is of no use, and should be started again */
};

typedef int job_function(struct job *job, struct error *error);

/* Whether a VM of that backend has the part, and the backend can tell when it ends. */
bool job_backend_watches(const struct backend *backend, enum vm_part part);
/* A descriptor that is readable once that part has ended; -1 if it has, or nobody can tell. */
int job_watch(const struct job *job, enum vm_part part);
/* Whether that part is known not to run. */
bool job_has_lost(const struct job *job, enum vm_part part);
/* What to say when it has ended. */
const char *job_loss_text(enum vm_part part);
/* From now until job_drop_needs, every wait of the job's task fails once that part has ended. */
void job_need(struct job *job, enum vm_part part);
void job_drop_needs(struct job *job);

/* Connects to the VM, unless that is done. */
void job_connect(const struct job *job);
/* Has the guest's firewall loaded. The caller waits for the result, and releases it. */
struct latch *job_load_firewall(const struct job *job);
/* Where its VM's console is logged. Caller frees. */
char *job_console_log(const struct job *job);
/* Adds the last words of a VM that has ended to an error. Always gives -1. */
int job_quote_vm(const struct job *job, struct error *error);
