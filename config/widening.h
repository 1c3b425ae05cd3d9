/* What a config adds to a VM's reach. Pure. */
#pragma once

#include "common/json.h"

/* Plain sentences on what the second plan allows and the first does not. */
json_t *widening_list(const json_t *before, const json_t *after);
/* Whether a parsed config cannot reach further than `baseline`, the plan with no config. */
bool widening_is_harmless(json_t *config, const json_t *baseline);
