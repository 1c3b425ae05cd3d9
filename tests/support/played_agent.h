/* Plays both yardd and the agent to a real yard-egress, for tests that need no VM. */
#pragma once

#include "common/loop/stream.h"
#include "daemon/egress/egress_process.h"

/* Opens the loop. `ready` is called once streams can be opened. The egress log goes to stdout. */
struct egress_process *played_agent_start(const struct egress_rules *rules, loop_function *ready);
/* Joins a client to a new stream, and owns it. If that connects, the client first gets `greeting`.
 */
void played_agent_join(struct stream *client, const char *target, const char *greeting);
