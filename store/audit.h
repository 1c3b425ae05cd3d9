/* The log of what the user allowed and what yard started or removed. yard never rewrites it. */
#pragma once

#include "store/project.h"

/* Appends a JSON line to audit.log in the state folder. Owns `details`, or takes NULL. Blocks. */
void audit_record(const struct project *project, const char *event, json_t *details);
