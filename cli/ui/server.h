/*
 * HTTP, through libmicrohttpd, with a thread for each connection. GET gives the page's files, and
 * POST /control takes one request of the control protocol and streams yardd's lines back.
 */
#pragma once

#include "cli/ui/assets.h"
#include "cli/ui/gate.h"

struct server;

/* Takes over the socket. The gate and the assets must outlive the server. */
struct server *server_start(int listening, const struct gate *gate, const struct assets *assets,
                            struct error *error);
void server_stop(struct server *server);
