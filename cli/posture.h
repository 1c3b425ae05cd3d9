/* Lines that `status`, `net` and `up --dry-run` have in common. */
#pragma once

#include "common/json.h"
#include "common/units.h"

/* From {cpus, memory, disk}. */
void posture_size(const json_t *sizes);
/* From {shares, share}. */
void posture_shares(const json_t *holder);
void posture_grants(const json_t *grants);
/* From {limits}. */
void posture_limits(const json_t *holder);
/* A measured size, or a dash for none. */
struct units_text posture_usage(const json_t *summary, const char *key);
/* The secrets, HTTP rules and approvals of its `broker`, if it has any. */
void posture_broker(const json_t *holder);
