/* What the operations that lead to a session in the guest have in common. */
#pragma once

#include "daemon/control/request/request.h"

/* Starts the VM unless it runs, and waits until its agent answers. Blocks. */
int session_wake(struct request *request, struct error *error);
/* Makes the result what a client needs to start a command in a VM with these facts. */
void session_offer(struct request *request, const struct vm_facts *facts);
