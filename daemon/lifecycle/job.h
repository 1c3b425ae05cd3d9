/*
 * The slow things that happen to a VM, each written as one blocking function. A job runs on its own
 * thread with a copy of all that it needs, and a VM has one at a time.
 */
#pragma once

#include "backends/backend.h"
#include "common/digest.h"
#include "daemon/channel/guest.h"
#include "store/project.h"

struct job {
    struct project project;
    const struct backend *backend;
    char *machine_folder;
    json_t *plan, *settings;
    struct task task;
    struct guest guest;
    char *ruleset;
    struct digest_text ruleset_mark;
    const char *subject;
    bool cold;  /* do not use a template */
    bool asked; /* by `up`, rather than by a connection or a crash */

    /* Of the machine, while there is one: {plan, accel, reason, isolation, start, image, …}. */
    json_t *facts;
    /* The ruleset as the guest listed it, if the job loaded one. */
    json_t *firewall;
    /* The machine runs on, whether or not the job succeeded. */
    bool running;
    bool broken;
};

typedef int job_function(struct job *job, struct error *error);

job_function job_start;
/* Takes over a machine that an earlier yardd left running. */
job_function job_adopt;
/* Loads the firewall again, and has the guest confirm it. */
job_function job_sync;
/* The same, and podman must answer. If the machine is of no use, it sets `broken`. */
job_function job_check;
job_function job_restart;
/* Gently, then by force. */
job_function job_stop;
/* Stops it unless work has just begun. */
job_function job_sleep;
/* Clears up after a crash. Always fails, with what the machine last said. */
job_function job_clear;
job_function job_remove;
/* These act on the snapshot that the job's `subject` names. */
job_function job_snapshot_save, job_snapshot_restore, job_snapshot_remove;

/* Notes a start in the audit log. `error` is NULL if it went well. */
void job_audit_start(const struct job *job, const struct error *error);
/* After a failed check: unless that was cancelled, sets `broken` and says so. Always gives -1. */
int job_give_up(struct job *job, const struct error *error);
/* Where a project's machine lives. Caller frees. */
char *job_machine_folder(const struct project *project);
/* Adds the machine's last words to an error. Always gives -1. */
int job_quote_machine(const struct backend *backend, const char *machine_folder,
                      const char *console_log, struct error *error);
