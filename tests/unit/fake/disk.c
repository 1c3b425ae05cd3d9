#include "tests/unit/fake/disk.h"

#include <unistd.h>

#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/system/freeze_hold.h"

enum {
    HOUR_MS = 3600000,
    LOOK_US = 1000
};

struct fake_disk fake_disk;

json_t *fake_disk_features(void)
{
    if (fake_disk.has_first_agent)
        return NULL;
    return json_pack("[ss]", CHANNEL_FREEZE, CHANNEL_STORAGE_CHECK);
}

json_t *fake_disk_check_storage(void)
{
    if (fake_disk.storage_is_elsewhere)
        return json_pack("{ss}", "error", "the storage is elsewhere");
    return json_pack("{sb}", "proven", !fake_disk.storage_is_unproven);
}

static int freeze(void *context, struct error *error)
{
    atomic_bool *frozen = context;
    fake_disk.freezes++;
    while (fake_disk.freeze_waits)
        usleep(LOOK_US);
    if (fake_disk.freeze_fails)
        return error_fail(error, "the disk is restless");
    *frozen = true;
    return 0;
}

static int thaw(void *context, struct error *error)
{
    (void)error;
    atomic_bool *frozen = context;
    *frozen = false;
    fake_disk.thaws++;
    return 0;
}

bool fake_disk_serve(struct stream *stream, const char *target, atomic_bool *frozen)
{
    const bool is_freeze = text_equal(target, CHANNEL_FREEZE);
    if (fake_disk.has_first_agent && (is_freeze || text_ends(target, CHANNEL_STORAGE_CHECK))) {
        stream_close(stream);
        return true;
    }
    if (is_freeze) {
        const uint64_t limit_ms = fake_disk.limit_ms ? fake_disk.limit_ms : HOUR_MS;
        freeze_hold_serve(stream, &(struct freezer){freeze, thaw, frozen, limit_ms});
    }
    return is_freeze;
}
