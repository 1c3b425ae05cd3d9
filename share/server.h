/* The one loop of the file server. */
#pragma once

#include "common/error.h"

/*
 * Serves the device on `socket` until the hypervisor ends, and then gives 0. `agent` is the stream
 * to the guest's agent. A guest that breaks a ring ends the server, and so its own VM.
 */
int server_run(int socket, int agent, struct error *error);
