/* What `yard allow` and `yard deny` said: [{rule, allow, until}]. Every call blocks. */
#pragma once

#include "store/project.h"

/* Those that have not run out. `until` is in milliseconds since 1970, or 0 for no end. */
json_t *grants_read(const struct project *project, struct error *error);
/* Replaces what was said of the same rules. An allowance also lifts the denials that it overlaps.
 */
int grants_set(const struct project *project, const json_t *rules, bool allow, int64_t until,
               struct error *error);
