/* Gives back what the guest's caches cost the host: its own memory, and the file server's. */
#pragma once

void reclaim_start(void);
/* Empties the caches now. Blocks. */
void reclaim_memory(void);
