#include "common/os/systemd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "common/os/file.h"
#include "common/text.h"

bool systemd_runs(void)
{
    return file_exists("/run/systemd/system");
}

char *systemd_own_cgroup(void)
{
    /* A host that also has the first version of cgroups, as WSL2 can, keeps the second aside. */
    const char *top =
        file_exists("/sys/fs/cgroup/unified") ? "/sys/fs/cgroup/unified" : "/sys/fs/cgroup";
    AUTO_FREE char *text = file_text("/proc/self/cgroup");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
        if (text_starts(line, "0::"))
            return text_format("%s%s", top, line + strlen("0::"));
    return text_copy("");
}

int systemd_lock_own_cgroup(void)
{
    AUTO_FREE char *cgroup = systemd_own_cgroup();
    const int fd = open(cgroup, O_RDONLY);
    flock(fd, LOCK_SH);
    return fd;
}

bool systemd_is_guarded(void)
{
    AUTO_FREE char *cgroup = systemd_own_cgroup();
    AUTO_CLOSE int fd = open(cgroup, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
}
