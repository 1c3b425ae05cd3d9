/* Brings entries from the loop, which must not block, into the audit log, in order. */
#pragma once

#include "common/json.h"
#include "egress/supervisor/protocol.h"

/* On the loop's thread. Owns `details`. `event` must stay. */
void egress_audit_record(const struct project *project, const char *event, json_t *details);
/* The same for an EGRESS_SECRET_USED. */
void egress_audit_secret_use(const struct project *project, const struct egress_message *use);
/* On any other: returns when all entries so far are written. */
void egress_audit_flush(void);
