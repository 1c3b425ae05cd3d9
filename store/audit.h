/*
 * The signed log of what the user allowed and what yard did; see docs/audit.md. yard never
 * rewrites it. Every call blocks, and is safe on any thread but the loop's.
 */
#pragma once

#include "common/signing/signature.h"
#include "store/project.h"

/*
 * Appends an entry, and waits for the disk once. `project` is NULL for an event of the whole host.
 * Owns `details`, or takes NULL. One that is named like a field of the log gets "detail_" in front.
 */
void audit_record(const struct project *project, const char *event, json_t *details);
/* The state folder's key, which is made when it is first needed. */
int audit_signing_key(struct signature_key *key, struct error *error);
/*
 * Moves the log and its head to a new folder, and begins another log, whose first entry has that
 * folder and `details`. Owns those. The key stays if it can be read. Caller frees the path.
 */
char *audit_restart(json_t *details, struct error *error);
