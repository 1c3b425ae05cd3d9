/* The far half of a program's TCP connection: through the host, or to a server in the guest. */
#pragma once

#include <netinet/in.h>

#include "common/net/connect_outcome.h"

struct upstream;

/* The outcome is never CONNECT_OWN_LOOPBACK. The callee may join or free the upstream. */
typedef void upstream_done(void *context, enum connect_outcome outcome);

/* `destination` is as the program dialled it. `done` is never called from within this call. */
struct upstream *upstream_dial(const struct sockaddr_in *destination, upstream_done *done,
                               void *context);
/* After `done`: relays the program's connection, or resets it with no far half. Owns both. */
void upstream_join(struct upstream *upstream, int client);
void upstream_free(struct upstream *upstream);
