/* What the user should hear of. yardd reads the last of these from the server's log. */
#pragma once

#include "common/memory.h"

/* Until this is called, they are dropped. The file must be open for appending. */
void notices_send_to(int fd);
/* One that repeats the last is dropped. The log is emptied whenever it has grown large. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);
