/* The guest's connections to the user's SSH agent. yardd makes each, since this process cannot. */
#pragma once

#include "common/loop/stream.h"

/* Owns the stream, and closes it unless the rules offer the agent. */
void ssh_agent_open(struct stream *stream);
void ssh_agent_close_all(void);
bool ssh_agent_any(void);
