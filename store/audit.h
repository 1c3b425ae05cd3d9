#pragma once

#include "store/project.h"

/* Appends a JSON line to STATE/audit.log, which yard never rewrites. Takes over `details`. Blocks.
 */
void audit_record(const struct project *project, const char *event, json_t *details);
