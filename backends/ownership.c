#include "backends/ownership.h"

#include <stdlib.h>
#include <unistd.h>

#include "backends/fit.h"
#include "backends/registry.h"
#include "common/os/environment.h"
#include "common/os/file.h"
#include "common/text.h"
#include "store/data_disk.h"

#define OWNER_FILE "backend.json"

enum {
    OWNER_VERSION = 1
};

/* A data disk of yard's own says by itself that this backend holds the VM. It needs no record. */
static const struct backend *implied_backend(void)
{
    return registry_find_able(CAPABILITY_OWN_IMAGE);
}

int ownership_read(const struct project *project, struct ownership *ownership, struct error *error)
{
    *ownership = (struct ownership){0};
    if (!*project->id)
        return 0;
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    AUTO_FREE char *disk = data_disk_path(project);
    json_auto_t *stored = NULL;
    if (json_read_stored(path, OWNER_VERSION, &stored, error) < 0)
        return error_hint(
            error, "delete the VM " BACKEND_VM_PREFIX "%s with limactl or podman, then that file",
            project->id);
    if (!stored && !file_exists(disk))
        return 0;
    ownership->backend = stored ? registry_find(json_text(stored, "backend")) : implied_backend();
    if (!ownership->backend)
        return error_fail(error,
                          "the project's VM belongs to a backend that this yard was built without");
    environment_add_json(&ownership->environment, json_at(stored, "settings"));
    if (*json_text(stored, "folder"))
        ownership->data_folder = text_copy(json_text(stored, "folder"));
    return 0;
}

int ownership_write(const struct project *project, const struct ownership *ownership,
                    struct error *error)
{
    if (ownership->backend == implied_backend())
        return 0;
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    const char *folder = ownership->data_folder ? ownership->data_folder : "";
    json_auto_t *record = json_pack("{ss so ss}", "backend", ownership->backend->name, "settings",
                                    environment_to_json(&ownership->environment), "folder", folder);
    return json_write_stored(path, OWNER_VERSION, record, error);
}

void ownership_forget(const struct project *project)
{
    AUTO_FREE char *path = project_file(project, OWNER_FILE);
    unlink(path);
}

void ownership_free(struct ownership *ownership)
{
    text_list_free(&ownership->environment);
    free(ownership->data_folder);
    *ownership = (struct ownership){0};
}

const struct backend *ownership_backend(const struct project *project, const struct plan *plan)
{
    AUTO_OWNERSHIP struct ownership ownership = {0};
    struct error ignored;
    ownership_read(project, &ownership, &ignored);
    return ownership.backend ? ownership.backend : registry_for_plan(plan);
}

int ownership_check(const struct project *project, const char *wanted, struct error *error)
{
    AUTO_OWNERSHIP struct ownership ownership = {0};
    if (ownership_read(project, &ownership, error) < 0)
        return -1;
    if (!ownership.backend || text_equal(ownership.backend->name, wanted))
        return 0;
    const char *holder = ownership.backend->name;
    error_set(error, ERROR_CONFIG,
              "this project has a VM of the %s backend, whose data cannot move to %s", holder,
              wanted);
    return error_hint(
        error,
        "go on with `backend: %s` or YARD_BACKEND=%s, or delete that VM with `yard rm` first",
        holder, holder);
}

int ownership_fit_plan(struct plan *plan, struct error *error)
{
    AUTO_OWNERSHIP struct ownership ownership = {0};
    if (ownership_read(&plan->project, &ownership, error) < 0)
        return -1;
    const struct backend *backend = ownership.backend ? ownership.backend : registry_for_plan(plan);
    if (fit_plan(plan, backend, error) == 0)
        return 0;
    /* If the backend was changed, that is the cause. */
    struct error change;
    if (ownership_check(&plan->project, plan->selected_backend, &change) < 0)
        *error = change;
    return -1;
}

void ownership_place(const struct ownership *ownership, struct text_list *environment)
{
    const struct text_list *recorded = &ownership->environment;
    if (!recorded->count)
        return;
    if (!environment->count) {
        text_list_add_all(environment, recorded);
        return;
    }
    for (const char *const *name = ownership->backend->placing_variables; name && *name; name++) {
        const char *value = environment_get(recorded, *name);
        /* A temporary folder of an earlier login may be gone. */
        if (text_ends(*name, "DIR") && value && !file_exists(value))
            continue;
        environment_set(environment, *name, value);
    }
    const char *own_path = environment_get(environment, "PATH");
    const char *recorded_path = environment_get(recorded, "PATH");
    if (!recorded_path)
        return;
    AUTO_FREE char *path =
        own_path ? text_format("%s:%s", own_path, recorded_path) : text_copy(recorded_path);
    environment_set(environment, "PATH", path);
}
