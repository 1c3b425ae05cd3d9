/* Offers one of the client's SSH agents on a socket here. */
#pragma once

#include "guest/builder/wire/grpc.h"

/* Whether the client was given an agent of that name. Blocks. */
bool ssh_forward_is_offered(struct grpc_connection *session, const char *id);
/* Listens at `path`, on threads of its own, until the event `stop` happens. */
int ssh_forward_start(struct grpc_connection *session, const char *id, const char *path, int stop,
                      struct error *error);
