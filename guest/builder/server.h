/* Serves one connection of a Docker client that asks for BuildKit. */
#pragma once

/* Takes the descriptor, and blocks until the connection ends. */
void server_serve(int fd);
