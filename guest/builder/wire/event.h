/* Something that happens once, as a descriptor that is readable from then on. For any thread. */
#pragma once

#include <stdbool.h>

/* Ends the program if no descriptor is left, as the allocator does for memory. */
int event_new(void);
void event_raise(int event);
/* Blocks until `event` or `other`, which may be -1, has happened. Says whether `event` has. */
bool event_wait(int event, int other, int timeout_ms);
