/* What a VM was allowed and refused, grouped by destination and bounded. Loop thread only. */
#pragma once

#include "common/json.h"
#include "model/decision.h"

struct egress_log;

/* Loads the file, and saves to it shortly after each change. `path` may be NULL. */
struct egress_log *egress_log_new(const char *path);
/* Saves what is not yet saved. */
void egress_log_free(struct egress_log *log);

void egress_log_add(struct egress_log *log, const struct decision *decision, uint32_t count);
/*
 * [{host, port, transport, allowed, reason, count, last}] since a time, oldest first. Where an
 * address was judged, an entry has `address` and `host_owned` too.
 */
json_t *egress_log_list(const struct egress_log *log, int64_t since);
/* From any thread. Gives false for an entry that this yard does not understand. */
bool egress_log_read_entry(const json_t *entry, struct decision *decision);

/* NULL, or why the file was refused. Such a file is never written. */
const char *egress_log_problem(const struct egress_log *log);
/* Forgets the problem if the refused file has been removed. */
void egress_log_recheck(struct egress_log *log);
