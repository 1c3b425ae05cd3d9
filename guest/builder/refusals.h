/* Asks yardd what the VM was refused during a build. daemon/engine/build_hints.h is the other end.
 */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Keeps a connection that yardd has opened for one question. Owns `fd`. */
void refusals_keep_line(int fd);
/* Adds yardd's hints to the error, if a client on the host is connected. `begun` is by clock_now.
 */
void refusals_add_hints(int64_t begun, struct error *error);
