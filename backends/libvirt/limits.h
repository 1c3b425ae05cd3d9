#pragma once

#include "common/json.h"

/* Adds a finding on the resource limits that a VM with so much memory inherits. Blocks. */
void limits_examine(uint64_t memory, json_t *findings);
