/* One project's VM as `status` and `ls` show it. Every call blocks. */
#pragma once

#include "daemon/vm/vm.h"

#define AUTO_SUMMARY __attribute__((cleanup(summary_free)))

struct summary {
    const struct project *project;
    struct vm *vm; /* NULL for a project with no record */
    struct vm_status status;
    int ping;         /* podman's answer is on its way here, or -1 */
    int containers;   /* the same for the list of containers */
    int64_t deadline; /* for both, by clock_now */
    struct error silence;
};

/* Reads the status, and asks a running VM's podman for a sign of life, which takes longest. */
void summary_begin(struct summary *summary, const struct project *project, struct vm *vm,
                   int patience_ms);
/* Also asks it which containers run. */
void summary_ask_for_containers(struct summary *summary);
/*
 * Waits for that sign, without which the state becomes unresponsive, and adds the summary's members
 * to `object`. `plan`, which may be NULL, names the backend of a project with no VM.
 */
void summary_finish(struct summary *summary, const struct plan *plan, json_t *object);
/* After both of those: adds `containers` and `container_names`, which are null if not known. */
void summary_add_containers(const struct summary *summary, json_t *object);
/* A throwaway VM as `ls` shows it. Its guest is not asked, since its command may keep it busy. */
json_t *summary_of_throwaway(const struct project *project, struct vm *vm);
void summary_free(struct summary *summary);
