/* Which backend holds a project's VM, so that no other is asked for it. Every call blocks. */
#pragma once

#include "backends/backend.h"
#include "store/project.h"

/*
 * `backend` gets NULL if the project has no VM yet. `record` may be NULL, and gets
 * {backend, settings, folder} or NULL: a VM on yard's own data disk needs none.
 */
int owner_read(const struct project *project, const struct backend **backend, json_t **record,
               struct error *error);
int owner_write(const struct project *project, json_t *record, struct error *error);
void owner_forget(const struct project *project);
/* Refuses a backend that would leave the project's VM behind. */
int owner_check(const struct project *project, const char *wanted, struct error *error);
