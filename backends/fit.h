/* Holds a plan against what its backend can enforce. Pure. */
#pragma once

#include "backends/backend.h"

/*
 * Makes it the plan's backend, and refuses what a config asked for in vain. What nobody asked for
 * and does not hold is taken out of the plan, and said in its `limits`.
 */
int fit_plan(struct plan *plan, const struct backend *backend, struct error *error);
