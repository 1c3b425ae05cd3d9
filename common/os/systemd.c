#include "common/os/systemd.h"

#include <string.h>

#include "common/os/file.h"
#include "common/os/path.h"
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

bool systemd_has_own_unit(void)
{
    AUTO_FREE char *cgroup = systemd_own_cgroup();
    const char *unit = path_name(cgroup);
    return text_equal(unit, SYSTEMD_SERVICE) ||
           (text_starts(unit, SYSTEMD_SCOPE_PREFIX) && text_ends(unit, ".scope"));
}
