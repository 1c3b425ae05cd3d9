#include "guest/system/shortages.h"

#include <sys/statvfs.h>

#include "common/os/clock.h"
#include "common/os/host.h"
#include "common/units.h"
#include "guest/system/disk.h"

enum {
    RECENT_MS = 60000
};

int shortages_report(const json_t *request, json_t *result, struct error *error)
{
    (void)request, (void)error;
    static uint64_t kills;
    static int64_t last_kill;
    const uint64_t count = host_figure("/proc/vmstat", "oom_kill ");
    if (count != kills)
        last_kill = clock_now();
    kills = count;
    struct statvfs room;
    const bool full = statvfs(DISK_FOLDER, &room) == 0 &&
                      (room.f_bavail * room.f_frsize < 32 * MIB || room.f_favail == 0);
    return json_object_update_new(result, json_pack("{sb sb}", "disk_full", full, "killed",
                                                    kills && clock_now() - last_kill < RECENT_MS));
}
