#include "store/owner.h"

#include <unistd.h>

#include "common/os/file.h"
#include "common/text.h"
#include "store/data_disk.h"

#define OWNER_FILE "backend.json"

enum {
    OWNER_VERSION = 1
};

int owner_read(const struct project *project, const struct backend **backend, json_t **record,
               struct error *error)
{
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    AUTO_FREE char *disk = data_disk_path(project);
    json_auto_t *stored = NULL;
    *backend = NULL;
    if (!*project->id)
        return 0;
    if (json_read_stored(path, OWNER_VERSION, &stored, error) < 0)
        return error_hint(error, "delete the VM yard-%s with limactl or podman, then that file",
                          project->id);
    if (!stored && !file_exists(disk))
        return 0;
    if (record)
        *record = json_incref(stored);
    *backend = stored ? backend_find(json_text(stored, "backend")) : backend_with(BACKEND_AGENT);
    return *backend ? 0
                    : error_fail(
                          error,
                          "the project's VM belongs to a backend that this yard was built without");
}

int owner_write(const struct project *project, json_t *record, struct error *error)
{
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    return json_write_stored(path, OWNER_VERSION, record, error);
}

void owner_forget(const struct project *project)
{
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    unlink(path);
}

int owner_check(const struct project *project, const char *wanted, struct error *error)
{
    const struct backend *owner;
    if (owner_read(project, &owner, NULL, error) < 0)
        return -1;
    if (!owner || text_equal(owner->name, wanted))
        return 0;
    error_set(error, ERROR_CONFIG,
              "this project has a VM of the %s backend, whose data cannot move to %s", owner->name,
              wanted);
    return error_hint(
        error,
        "go on with `backend: %s` or YARD_BACKEND=%s, or delete that VM with `yard rm` first",
        owner->name, owner->name);
}
