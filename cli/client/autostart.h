/* Finds the user's yardd, and starts one if need be. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

/* A blocking connection, or -1. Without `start`, a missing yardd is left missing. */
int autostart_connect(bool start, struct error *error);
