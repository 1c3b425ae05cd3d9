#include "daemon/instance/guard.h"

#include <string.h>

#include "common/escape.h"
#include "common/os/file.h"
#include "common/places.h"
#include "common/text.h"
#include "store/project.h"

static const char *other_running(json_t *known, const char *own)
{
    const char *name;
    json_t *running;
    json_object_foreach (known, name, running)
        if (json_is_true(running) && !text_equal(name, own))
            return name;
    return NULL;
}

/* `name` is NULL if the tool will not say which it is. */
static int guide(const struct backend *backend, const char *name, struct error *error)
{
    struct project project;
    struct error ignored;
    const bool ours = name && text_starts(name, INSTANCE_PREFIX) &&
                      project_by_id(name + strlen(INSTANCE_PREFIX), &project, &ignored) == 0;
    AUTO_FREE char *word = escape_sh(ours ? project.path : name ? name : "NAME");
    AUTO_FREE char *command = ours ? text_format("yard -C %s down", word)
                                   : text_format("%s %s", backend->instances->stop_command, word);
    error_set(error, ERROR_BUSY, "the %s backend runs one VM at a time, and %s is running%s%s%s%s",
              backend->name, name ? name : "another", ours ? " for " : "", ours ? project.path : "",
              name ? "" : ": ", name ? "" : error->message);
    return error_hint(
        error, "stop it with `%s`, or give this project another backend, such as `backend: %s`",
        command, backend_with(BACKEND_CONCURRENT)->name);
}

int guard_enter(const struct backend *backend, const struct instance *instance, int *lock,
                const struct task *task, struct error *error)
{
    *lock = -1;
    if (backend_can(backend, BACKEND_CONCURRENT))
        return 0;
    /* For the user, and not for one YARD_HOME, since the tool's machines are the user's. */
    AUTO_FREE char *folder = places_user_folder(error);
    AUTO_FREE char *path = folder ? text_format("%s/%s.lock", folder, backend->name) : NULL;
    AUTO_CLOSE int held =
        path ? file_lock(path, task, "Waiting for another project's start", error) : -1;
    json_auto_t *known = held < 0 ? NULL : backend->instances->list(task, error);
    if (!known)
        return -1;
    if (other_running(known, instance->name))
        return guide(backend, other_running(known, instance->name), error);
    *lock = memory_take_fd(&held);
    return 0;
}

int guard_translate(const struct backend *backend, const struct instance *instance,
                    const struct task *task, struct error *error)
{
    struct error ignored;
    json_auto_t *known = backend->instances->list(task, &ignored);
    return guide(backend, other_running(known, instance->name), error);
}
