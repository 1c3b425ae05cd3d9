/* Keeps a running VM's data disk whole and unchanging for a moment. Both calls block. */
#pragma once

#include "daemon/channel/guest.h"

struct frozen_disk {
    int stream; /* the guest thaws when this ends; -1 for an older agent, which must be told to */
};

/* After a failure, the guest has been told to thaw. */
int frozen_disk_begin(const struct guest *guest, struct frozen_disk *disk, struct error *error);
/* Thaws it. Fails unless the guest confirms that it was frozen all the while. */
int frozen_disk_end(const struct guest *guest, struct frozen_disk *disk, struct error *error);
