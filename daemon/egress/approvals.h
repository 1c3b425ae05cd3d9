/*
 * The connections of all VMs that wait for the user's answer, an entry for each VM, host and port.
 * An entry that nobody answers in time is refused.
 */
#pragma once

#include "common/json.h"
#include "daemon/egress/egress_messages.h"

enum {
    APPROVAL_ID_LENGTH = 6
};

struct approval {
    char id[APPROVAL_ID_LENGTH + 1];
    struct project project;
    struct endpoint endpoint;
    uint32_t connections;
    int64_t since, until; /* in milliseconds since 1970 */
};

/* On the loop's thread. `asker` stands for one egress process, and is where the answer goes. */

/* Takes an EGRESS_WAITING. It goes by yardd's own `rules` and limits, whatever the process says. */
void approvals_note(struct egress_messages *asker, const struct egress_rules *rules,
                    const struct egress_message *message);
/* The process has ended. Accepts NULL. */
void approvals_forget(const struct egress_messages *asker);

/* On any other thread. */

/* [{id, project, host, port, connections, since, until}], oldest first. */
json_t *approvals_list(void);
/* Gives false if none waits under that id. */
bool approvals_find(const char *id, struct approval *found);
/* The same, and it answers. */
bool approvals_decide(const char *id, enum policy_verdict verdict);
