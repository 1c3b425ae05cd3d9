/* runtime.json: what a later yardd needs to take a project's VM over. Every call blocks. */
#pragma once

#include "model/status.h"

#define AUTO_RUNTIME __attribute__((cleanup(runtime_free)))

enum runtime_state {
    RUNTIME_STOPPED,
    RUNTIME_RUNNING,
    RUNTIME_SLEEPING,
};

struct runtime {
    enum runtime_state state;
    const struct vm_facts *facts; /* NULL if it is stopped */
    struct text_list environment;
};

/*
 * With no file, or one from an earlier boot of the host, the VM is stopped. A newer or damaged file
 * is a failure, since the VM may well be running.
 */
int runtime_read(const struct project *project, struct runtime *runtime, struct error *error);
void runtime_free(struct runtime *runtime);
/* Fails as runtime_read would. */
int runtime_check(const struct project *project, struct error *error);

/* `state` is running or sleeping. */
int runtime_write(const struct project *project, enum runtime_state state,
                  const struct vm_facts *facts, const struct text_list *environment,
                  struct error *error);
void runtime_clear(const struct project *project);
