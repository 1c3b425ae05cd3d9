/* How `yard verify` asks the guest's probe script, and records what it concludes. */
#pragma once

#include "common/json.h"

/* What the script prints, or why it could not be asked. `flags` are a session's. Caller frees. */
char *probe_observe(uint32_t flags, const char *const *arguments);
bool probe_sees(uint32_t flags, const char *probe, const char *argument, const char *expected);
/* `problem` is NULL for a pass. */
void probe_conclude(json_t *results, const char *name, const char *problem);
