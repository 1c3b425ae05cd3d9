#pragma once

#include "guest/call_function.h"

/* {enabled}: whether there is a socket that leads to the caller's SSH agent. yardd checks again. */
call_function ssh_agent_offer;
