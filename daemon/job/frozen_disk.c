#include "daemon/job/frozen_disk.h"

#include <sys/socket.h>

#include "common/protocol/channel.h"
#include "daemon/job/guest_steps.h"

static int freeze_by_call(const struct guest *guest, struct error *error)
{
    if (guest_steps_freeze_disk(guest, error) == 0)
        return 0;
    struct error ignored;
    guest_steps_thaw_disk(guest, &ignored);
    return -1;
}

int frozen_disk_begin(const struct guest *guest, struct frozen_disk *disk, struct error *error)
{
    disk->stream = -1;
    bool can_hold;
    if (guest_steps_ask_feature(guest, CHANNEL_FREEZE, &can_hold, error) < 0)
        return -1;
    if (!can_hold)
        return freeze_by_call(guest, error);
    disk->stream = guest_hold_begin(guest, CHANNEL_FREEZE, error);
    return disk->stream < 0 ? -1 : 0;
}

int frozen_disk_end(const struct guest *guest, struct frozen_disk *disk, struct error *error)
{
    if (disk->stream < 0)
        return guest_steps_thaw_disk(guest, error);
    AUTO_CLOSE int stream = memory_take_fd(&disk->stream);
    shutdown(stream, SHUT_WR);
    return guest_call_end(guest, stream, NULL, error);
}
