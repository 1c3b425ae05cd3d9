#include "backends/libvirt/limits.h"

#include <sys/resource.h>

#include "common/advice.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/os/systemd.h"
#include "common/text.h"
#include "common/units.h"

#define FINDING_NAME "limits"

enum {
    FILES_NEEDED = 1024,
    THREADS_NEEDED = 64
};

/* What QEMU maps beside the guest's memory. */
#define MAPPING_MARGIN (512 * MIB)

static bool examine_process(uint64_t memory, json_t *findings)
{
    const struct {
        __rlimit_resource_t resource;
        char flag;
        const char *noun, *setting;
        uint64_t needed;
    } limits[] = {
        {RLIMIT_NOFILE, 'n', "open files", "nofile", FILES_NEEDED},
        {RLIMIT_NPROC, 'u', "processes", "nproc", THREADS_NEEDED},
        {RLIMIT_AS, 'v', "bytes of address space", "as", memory + MAPPING_MARGIN},
        /* The guest's memory is a file. */
        {RLIMIT_FSIZE, 'f', "bytes in a file", "fsize", memory},
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit;
        if (getrlimit(limits[i].resource, &limit) < 0 || limit.rlim_cur >= limits[i].needed)
            continue;
        AUTO_FREE char *detail =
            text_format("yardd is limited to %ju %s, and a VM needs %ju", (uintmax_t)limit.rlim_cur,
                        limits[i].noun, (uintmax_t)limits[i].needed);
        AUTO_FREE char *fix = text_format(
            "run `ulimit -%c hard`, or raise %s in /etc/security/limits.conf and log in again; "
            "then run `yard daemon stop`",
            limits[i].flag, limits[i].setting);
        advice_add_finding(findings, FINDING_NAME, FINDING_PROBLEM, detail, fix);
        return false;
    }
    return true;
}

static bool examine_cgroup(json_t *findings)
{
    AUTO_FREE char *cgroup = systemd_own_cgroup();
    AUTO_FREE char *path = path_join(cgroup, "pids.max");
    const uint64_t limit = host_figure(path, "");
    if (!limit || limit >= THREADS_NEEDED)
        return true;
    AUTO_FREE char *detail =
        text_format("yardd's cgroup is limited to %ju threads, and a VM needs %d", (uintmax_t)limit,
                    THREADS_NEEDED);
    advice_add_finding(findings, FINDING_NAME, FINDING_PROBLEM, detail,
                       "raise systemd's TasksMax, or the container's --pids-limit");
    return false;
}

void limits_examine(uint64_t memory, json_t *findings)
{
    if (examine_process(memory, findings) && examine_cgroup(findings))
        advice_add_finding(findings, FINDING_NAME, FINDING_OK, "they are high enough for a VM",
                           NULL);
}
