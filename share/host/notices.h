/* What the user should hear of. yardd reads the last of these from the server's log. */
#pragma once

#include "common/memory.h"

/* One that repeats the last is dropped. The log is emptied whenever it has grown large. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);
