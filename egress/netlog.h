/* What a VM was allowed and refused, grouped by destination and bounded. Loop thread only. */
#pragma once

#include "common/json.h"
#include "model/policy.h"

struct netlog;

/* Loads the file, and saves to it shortly after each change. `path` may be NULL. */
struct netlog *netlog_new(const char *path);
/* Port 0 stands for a look-up. */
void netlog_add(struct netlog *log, const struct endpoint *endpoint, enum policy_verdict verdict);
/* [{host, port, transport, allowed, reason, count, last, command}] for those since a time, oldest
 * first. */
json_t *netlog_list(const struct netlog *log, int64_t since);
void netlog_free(struct netlog *log);
