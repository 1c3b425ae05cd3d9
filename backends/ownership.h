/* Which backend holds a project's VM, so that no other is asked for it. Every call blocks. */
#pragma once

#include "backends/backend.h"

#define AUTO_OWNERSHIP __attribute__((cleanup(ownership_free)))

struct ownership {
    const struct backend *backend; /* NULL if the project has no VM yet */
    struct text_list environment;  /* of the start that created the VM; may be empty */
    char *data_folder;             /* see struct backend_started; may be NULL */
};

int ownership_read(const struct project *project, struct ownership *ownership, struct error *error);
int ownership_write(const struct project *project, const struct ownership *ownership,
                    struct error *error);
void ownership_forget(const struct project *project);
void ownership_free(struct ownership *ownership);

/* The backend that holds the project's VM; else the plan's, or the default. `plan` may be NULL. */
const struct backend *ownership_backend(const struct project *project, const struct plan *plan);
/* Refuses a backend that would leave the project's VM behind. */
int ownership_check(const struct project *project, const char *wanted, struct error *error);
/* Fits a plan to the backend that holds the project's VM, or else to the one that it asks for. */
int ownership_fit_plan(struct plan *plan, struct error *error);
/* Has the backend look where it did when it made the VM, whatever this caller's variables are. */
void ownership_place(const struct ownership *ownership, struct text_list *environment);
