#pragma once

#include "daemon/control/request/answer.h"

/* Serves the control socket, each request on a thread of its own. Loop thread only. */
void server_start(int listening);
