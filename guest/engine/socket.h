/* The two ways into the engine: a stream from yardd, and the guest's own Docker socket. */
#pragma once

#include "guest/engine/connection.h"

/* Accepts on the socket that systemd has passed, which outlasts a restart of the agent. */
void engine_socket_start(engine_pull_connector *connect_for_pull);
void engine_socket_serve(struct stream *client);
