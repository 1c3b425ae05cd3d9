#include "store/marks.h"

#include <errno.h>
#include <unistd.h>

#include "common/os/file.h"
#include "store/project.h"

bool marks_has(const struct project *project, const char *name)
{
    AUTO_FREE char *path = project_file(project, name);
    return file_exists(path);
}

int marks_set(const struct project *project, const char *name, bool present, struct error *error)
{
    AUTO_FREE char *path = project_file(project, name);
    if (present)
        return file_exists(path) ? 0 : file_write(path, "", 0600, error);
    if (unlink(path) < 0 && errno != ENOENT)
        return error_errno(error, "cannot remove %s", path);
    return 0;
}

bool marks_first_time(const struct project *project, const char *name)
{
    struct error ignored;
    return !marks_has(project, name) && marks_set(project, name, true, &ignored) == 0;
}
