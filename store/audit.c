#include "store/audit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/log.h"
#include "common/os/clock.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/protocol/control.h"
#include "store/home.h"

enum {
    AUDIT_VERSION = 1
};

void audit_record(const struct project *project, const char *event, json_t *details)
{
    json_auto_t *entry =
        json_pack("{si ss ss ss ss}", "version", AUDIT_VERSION, "time", clock_stamp().text, "event",
                  event, "project", project->id, "path", project->path);
    json_object_update(entry, details);
    json_decref(details);
    AUTO_BUFFER struct buffer line = {0};
    control_put(&line, entry);
    AUTO_FREE char *path = path_join(home_places()->state, "audit.log");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || io_write(fd, line.data, line.length) < 0)
        log_line("cannot write %s: %s", path, strerror(errno));
}
