/* The checks of `yard verify` on what guest root can do in the shares. */
#pragma once

#include "common/json.h"

void share_checks_run(json_t *results, const json_t *posture);
