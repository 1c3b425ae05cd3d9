/* Asks yardd, in daemon/engine/build_hints.h, what the VM was refused during a build. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Keeps a connection that yardd has opened for one question. Owns `fd`. */
void refusals_keep_connection(int fd);
/* Adds yardd's hints to the error, if a host's client is connected. `begun` is by clock_now. */
void refusals_add_hints(int64_t begun, struct error *error);
