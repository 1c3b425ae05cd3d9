#include "guest/system/reclaim.h"

#include <sys/param.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "model/share_rules.h"

enum {
    QUIET_MS = 20000,
    STEADY_KIB = 8 * 1024,
    WORTHWHILE_KIB = 64 * 1024,
    /* More than a guest under KVM looks up in a millisecond. */
    LOOKUPS_PER_MS = 60,
};

static void tell_kernel(const char *path, const char *value)
{
    struct error ignored;
    file_write(path, value, 0, &ignored);
}

void reclaim_memory(void)
{
    sync();
    tell_kernel("/proc/sys/vm/drop_caches", "3");
    /* Only whole free blocks are reported to the host. */
    tell_kernel("/proc/sys/vm/compact_memory", "1");
}

static uint64_t cached_kib(void)
{
    return host_figure("/proc/meminfo", "\nCached:") +
           host_figure("/proc/meminfo", "SReclaimable:");
}

/* Waits until the cache has stopped growing, so that a build in progress keeps it. */
static void watch_memory(void *context)
{
    (void)context;
    uint64_t before = 0, floor = UINT64_MAX;
    for (;;) {
        usleep(QUIET_MS * 1000);
        uint64_t now = cached_kib();
        floor = MIN(floor, now);
        if (now < before + STEADY_KIB && now > floor + WORTHWHILE_KIB) {
            reclaim_memory();
            floor = now = cached_kib();
        }
        before = now;
    }
}

/* The file server spends memory on each inode that the guest remembers, and has a limit. */
static void watch_inodes(void *context)
{
    (void)context;
    uint64_t floor = UINT64_MAX;
    for (;;) {
        const uint64_t count = host_figure("/proc/sys/fs/inode-nr", "");
        floor = MIN(floor, count);
        if (count - floor > SHARE_FILE_LIMIT) {
            tell_kernel("/proc/sys/vm/drop_caches", "2");
            floor = host_figure("/proc/sys/fs/inode-nr", "");
        }
        usleep(SHARE_FILE_LIMIT / LOOKUPS_PER_MS * 1000);
    }
}

void reclaim_start(void)
{
    loop_job(watch_memory, NULL, NULL);
    loop_job(watch_inodes, NULL, NULL);
}
