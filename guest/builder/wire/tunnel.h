/* Carries a socket's bytes over a call, in messages of one field. */
#pragma once

#include "guest/builder/wire/grpc.h"

/* Blocks until the call's peer has no more to send, and then shuts the socket down. */
void tunnel_run(struct grpc_call *call, int fd);
