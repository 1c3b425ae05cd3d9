/* One change as a patch in git's style. Lines that begin with "#" are yard's remarks on it. */
#pragma once

#include "common/json.h"

void review_print_patch(const json_t *change);
