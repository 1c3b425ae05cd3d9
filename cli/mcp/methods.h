/* Checks each JSON-RPC message, and carries out its method. Only the main thread calls this. */
#pragma once

#include "common/json.h"

/* What the client has settled. A zeroed struct is a client that has said nothing yet. */
struct methods_peer {
    const char *version; /* from `initialize` */
};

/* Takes one message or a batch. It does not wait for a tool. */
void methods_handle(struct methods_peer *peer, json_t *input);
