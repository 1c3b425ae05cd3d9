#include "daemon/lifecycle/turn.h"

#include <string.h>

#include "backends/calls.h"
#include "backends/registry.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/places.h"
#include "common/text.h"
#include "store/home.h"

static const char *other_running(const struct job *job, const struct backend_listing *listing)
{
    for (size_t i = 0; i < listing->running.count; i++)
        if (!text_equal(listing->running.items[i], job->address.name))
            return listing->running.items[i];
    return NULL;
}

static bool find_project_of(const char *name, struct project *project)
{
    struct error ignored;
    return name && text_starts(name, BACKEND_VM_PREFIX) &&
           project_by_id(name + strlen(BACKEND_VM_PREFIX), project, &ignored) == 0;
}

/* `name` is NULL if the backend will not say which VM it is. */
static int explain_busy(const struct backend *backend, const char *name, struct error *error)
{
    struct project project;
    AUTO_FREE char *which = NULL;
    AUTO_FREE char *command = NULL;
    if (find_project_of(name, &project)) {
        AUTO_FREE char *folder = escape_sh(project.path);
        which = text_format("%s is running for %s", name, project.path);
        command = text_format("yard -C %s down", folder);
    } else if (name) {
        AUTO_FREE char *word = escape_sh(name);
        which = text_format("%s is running", name);
        command = text_format("%s %s", backend->stop_command, word);
    } else {
        which = text_format("another is running: %s", error->message);
        command = text_format("%s NAME", backend->stop_command);
    }
    error_set(error, ERROR_BUSY, "the %s backend runs one VM at a time, and %s", backend->name,
              which);
    const struct backend *concurrent = registry_find_able(CAPABILITY_CONCURRENT);
    if (!concurrent)
        return error_hint(error, "stop it with `%s`", command);
    return error_hint(
        error, "stop it with `%s`, or give this project another backend, such as `backend: %s`",
        command, concurrent->name);
}

int turn_take(const struct job *job, struct error *error)
{
    /* The lock is the user's and not one YARD_HOME's, since the backend's VMs are the user's. */
    AUTO_FREE char *folder = places_user_folder(error);
    if (!folder)
        return -1;
    AUTO_FREE char *path = text_format("%s/%s.lock", folder, job->backend->name);
    AUTO_CLOSE int lock = file_lock(path, &job->task, "Waiting for another project's start", error);
    if (lock < 0)
        return -1;
    AUTO_LISTING struct backend_listing listing = {0};
    if (backend_list(job->backend, home_places()->run, &listing, &job->task, error) < 0)
        return -1;
    const char *other = other_running(job, &listing);
    return other ? explain_busy(job->backend, other, error) : memory_take_fd(&lock);
}

int turn_explain_refusal(const struct job *job, struct error *error)
{
    AUTO_LISTING struct backend_listing listing = {0};
    struct error ignored;
    backend_list(job->backend, home_places()->run, &listing, &job->task, &ignored);
    return explain_busy(job->backend, other_running(job, &listing), error);
}
