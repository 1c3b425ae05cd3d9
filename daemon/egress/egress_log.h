/* What a VM was allowed and refused, grouped by destination and bounded. Loop thread only. */
#pragma once

#include "common/json.h"
#include "model/policy.h"

struct egress_log;

/* Loads the file, and saves to it shortly after each change. `path` may be NULL. */
struct egress_log *egress_log_new(const char *path);
/* Saves what is not yet saved. */
void egress_log_free(struct egress_log *log);

/* Port 0 stands for a look-up. */
void egress_log_add(struct egress_log *log, const struct endpoint *endpoint,
                    enum policy_verdict verdict, uint32_t count);
/* [{host, port, transport, allowed, reason, count, last, command}] since a time, oldest first. */
json_t *egress_log_list(const struct egress_log *log, int64_t since);

/* NULL, or why the file was refused. Such a file is never written. */
const char *egress_log_problem(const struct egress_log *log);
/* Forgets the problem if the refused file has been removed. */
void egress_log_recheck(struct egress_log *log);
