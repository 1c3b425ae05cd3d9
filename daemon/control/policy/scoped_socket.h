/* The sockets that `scope` makes, each with less authority than yardd's own. */
#pragma once

#include "daemon/control/request/scope.h"

/* Serves one connection, and owns both arguments. It is called on the loop. */
typedef void scoped_socket_server(int fd, struct scope *scope);

/* Says who serves their connections, and removes the sockets that an earlier yardd left. */
void scoped_socket_prepare(scoped_socket_server *serve);
