/* The backends that this yard has. Nothing here blocks. */
#pragma once

#include "backends/backend.h"

/* Makes these the backends, the default first, then NULL. Call it once, before any other thread. */
void registry_use(const struct backend *const *backends);
/* The ones that this yard was built with, for registry_use. */
const struct backend *const *registry_built_in(void);

/* Both end with NULL. */
const struct backend *const *registry_all(void);
const char *const *registry_names(void);
/* These two give NULL if there is no such backend. */
const struct backend *registry_find(const char *name);
const struct backend *registry_find_able(enum capability capability);
/* The one that a plan names; the default if the plan is NULL. */
const struct backend *registry_for_plan(const struct plan *plan);

/* Fails without the capability, saying that `what` needs it and which backend has it. */
int registry_require(const struct backend *backend, enum capability capability, const char *what,
                     struct error *error);
