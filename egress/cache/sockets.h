/* The sockets of the cache's process, all of which lead to the filtering process. Any thread. */
#pragma once

#include "common/net/endpoint.h"

/* Gives the socket on which the guest's oldest waiting request will come, or -1. */
int cache_sockets_accept(void);
/* Gives a connection, if the project's policy permits it and it can be made; or -1. Blocks. */
int cache_sockets_connect(const struct endpoint *endpoint);
