/* Holds a plan against what its backend can enforce. Pure. */
#pragma once

#include "common/json.h"

/*
 * Refuses what a config asked for in vain. What nobody asked for and does not hold is taken out of
 * the plan, and said in its `limits`.
 */
int fit_plan(json_t *plan, struct error *error);
