#include "daemon/instance/jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/text.h"
#include "config/shares.h"
#include "daemon/control/settings.h"
#include "daemon/instance/firewall.h"
#include "daemon/instance/guard.h"
#include "daemon/lifecycle/runtime.h"
#include "daemon/lifecycle/setup.h"
#include "daemon/repo/warnings.h"
#include "store/audit.h"
#include "store/owner.h"

#define AUTO_HANDLE __attribute__((cleanup(close_handle)))

enum {
    PING_MS = 20000
};

/* All that a driver's calls take. */
struct handle {
    const struct instance_driver *driver;
    struct instance instance;
    struct task task;
    struct task steady; /* for what must be finished, even after a cancellation */
    json_t *record;
    char name[sizeof(INSTANCE_PREFIX) + PROJECT_ID_LENGTH];
    char *folder;
    char **environment;
};

static void close_handle(struct handle *handle)
{
    json_decref(handle->record);
    free(handle->folder);
    settings_free_environment(handle->environment);
}

/* The tool must look where it did when it made the VM, whatever this caller's variables are. */
static json_t *tool_settings(const json_t *current, const json_t *recorded)
{
    static const char *const placing[] = {"HOME",
                                          "LIMA_HOME",
                                          "XDG_CONFIG_HOME",
                                          "XDG_DATA_HOME",
                                          "XDG_RUNTIME_DIR",
                                          "TMPDIR",
                                          "CONTAINERS_CONF",
                                          "CONTAINERS_MACHINE_PROVIDER"};
    json_t *settings = json_deep_copy(current ? current : recorded);
    json_object_del(settings, "CONTAINER_CONNECTION");
    if (!recorded || !current)
        return settings ? settings : json_object();
    for (size_t i = 0; i < COUNT_OF(placing); i++) {
        const char *value = json_text(recorded, placing[i]);
        if (text_ends(placing[i], "DIR") && *value && !file_exists(value))
            continue;
        json_object_del(settings, placing[i]);
        json_object_set(settings, placing[i], json_at(recorded, placing[i]));
    }
    json_object_set_new(
        settings, "PATH",
        json_sprintf("%s:%s", json_text(current, "PATH"), json_text(recorded, "PATH")));
    return settings;
}

static int open_handle(const struct job *job, struct handle *handle, struct error *error)
{
    const struct backend *owner;
    if (owner_read(&job->project, &owner, &handle->record, error) < 0)
        return -1;
    json_auto_t *settings = tool_settings(job->settings, json_at(handle->record, "settings"));
    snprintf(handle->name, sizeof(handle->name), INSTANCE_PREFIX "%s", job->project.id);
    handle->driver = job->backend->instances;
    handle->folder = project_file(&job->project, job->backend->name);
    handle->environment = settings_environment(settings);
    handle->instance =
        (struct instance){.name = handle->name, .folder = handle->folder, .plan = job->plan};
    handle->task = job->task;
    handle->task.environment = handle->environment;
    handle->steady = handle->task;
    handle->steady.cancel_fd = -1;
    return file_make_folders(handle->folder, 0700, error);
}

/* Gives 1 if the VM exists, and leaves it stopped. */
static int halt(const struct handle *handle, const struct task *task, struct error *error)
{
    json_auto_t *known = handle->driver->list(task, error);
    const json_t *running = json_object_get(known, handle->name);
    if (!known || (json_is_true(running) &&
                   handle->driver->stop(&handle->instance, &handle->steady, error) < 0))
        return -1;
    return running != NULL;
}

static int delete_if_there(const struct handle *handle, struct error *error)
{
    json_auto_t *known = handle->driver->list(&handle->steady, error);
    if (!known)
        return -1;
    return json_object_get(known, handle->name)
               ? handle->driver->remove(&handle->instance, &handle->steady, error)
               : 0;
}

static int record_owner(const struct job *job, struct handle *handle, const char *folder,
                        struct error *error)
{
    if (!handle->record)
        handle->record =
            json_pack("{ss sO?}", "backend", job->backend->name, "settings", job->settings);
    json_object_set_new(handle->record, "folder", json_string(folder));
    return owner_write(&job->project, handle->record, error);
}

static int prepare_and_boot(struct job *job, struct handle *handle, bool exists,
                            struct error *error)
{
    const struct instance_driver *driver = handle->driver;
    /* The machine's folder tells a later yardd that a start was under way. */
    if (file_make_folders(job->machine_folder, 0700, error) < 0 ||
        shares_prepare(job->plan, error) < 0 ||
        (!exists && record_owner(job, handle, "", error) < 0))
        return -1;
    warnings_accept_git(&job->project, false);
    if (!exists)
        task_report(&job->task, TASK_STEP, "Creating the VM with %s", driver->program);
    if ((exists ? driver->update : driver->create)(&handle->instance, &handle->task, error) < 0)
        return -1;
    task_report(&job->task, TASK_STEP, "Booting the VM with %s", driver->program);
    json_t *access = driver->start(&handle->instance, &handle->task, error);
    if (!access)
        return error->code == ERROR_BUSY
                   ? guard_translate(job->backend, &handle->instance, &handle->task, error)
                   : -1;
    json_decref(job->facts);
    job->facts = json_pack("{sO ss ss so}", "plan", job->plan, "start", "cold", "started",
                           clock_stamp().text, "access", access);
    /* A tool that runs one VM at a time may give each the same socket, as podman 4.9 does. */
    if (!backend_can(job->backend, BACKEND_CONCURRENT))
        json_object_set_new(access, "socket_stamp",
                            agent_connection_stamp(json_text(access, "socket")));
    guest_point(&job->guest, access);
    if (record_owner(job, handle, json_text(access, "folder"), error) < 0 ||
        setup_await_engine(&job->guest, job->guest.timeout_ms, error) < 0)
        return -1;
    return runtime_write(job, RUNTIME_RUNNING, error);
}

/* A VM that never ran holds nothing of the user's, and goes. Any other is only stopped. */
static void undo_start(const struct job *job, const struct handle *handle, bool existed)
{
    struct error error;
    guest_disconnect(&job->guest);
    if ((existed ? halt(handle, &handle->steady, &error) : delete_if_there(handle, &error)) < 0) {
        task_report(&job->task, TASK_NOTICE, "%s may be left over, for `yard %s` to clear: %s",
                    handle->name, existed ? "down" : "rm", error.message);
        return;
    }
    rmdir(job->machine_folder);
    if (!existed) {
        owner_forget(&job->project);
        file_remove_tree(handle->folder, &error);
    }
}

static int start(struct job *job, struct firewall *firewall, struct error *error)
{
    AUTO_HANDLE struct handle handle = {0};
    AUTO_CLOSE int lock = -1;
    if (!file_exists(job->project.path))
        return error_fail(error, "%s no longer exists", job->project.path);
    if (open_handle(job, &handle, error) < 0 ||
        (backend_can(job->backend, BACKEND_FIREWALL) && firewall_make(job, firewall, error) < 0) ||
        guard_enter(job->backend, &handle.instance, &lock, &handle.task, error) < 0)
        return -1;
    handle.instance.ruleset = firewall->ruleset;
    handle.instance.hosts = firewall->hosts;
    handle.instance.mark = firewall->mark.text;
    const int exists = halt(&handle, &handle.task, error);
    if (exists < 0)
        return -1;
    if (!exists && handle.record)
        task_report(&job->task, TASK_NOTICE,
                    "%s no longer lists the VM %s, so this is a new one, without its data",
                    handle.driver->program, handle.name);
    if (prepare_and_boot(job, &handle, exists, error) == 0)
        return 0;
    undo_start(job, &handle, exists);
    return -1;
}

int instance_start(struct job *job, struct error *error)
{
    struct firewall firewall = {0};
    runtime_write(job, RUNTIME_STOPPED, error);
    job->running = start(job, &firewall, error) == 0;
    free(firewall.ruleset);
    free(firewall.hosts);
    job_audit_start(job, job->running ? NULL : error);
    return job->running ? 0 : -1;
}

int instance_check(struct job *job, struct error *error)
{
    guest_point(&job->guest, json_at(job->facts, "access"));
    job->guest.timeout_ms = PING_MS;
    job->running = true;
    const int status = guest_engine(&job->guest, "GET", "/_ping", NULL, NULL, error);
    if (status == 200)
        return 0;
    if (status > 0)
        error_fail(error, "podman answers with status %d", status);
    return job_give_up(job, error);
}

int instance_stop(struct job *job, struct error *error)
{
    AUTO_HANDLE struct handle handle = {0};
    job->running = job->facts != NULL;
    if (open_handle(job, &handle, error) < 0 ||
        (handle.record && halt(&handle, &handle.steady, error) < 0))
        return -1;
    job->running = false;
    guest_disconnect(&job->guest);
    rmdir(job->machine_folder);
    return runtime_write(job, RUNTIME_STOPPED, error);
}

int instance_remove(struct job *job, struct error *error)
{
    AUTO_HANDLE struct handle handle = {0};
    if (instance_stop(job, error) < 0 || open_handle(job, &handle, error) < 0 ||
        (handle.record && delete_if_there(&handle, error) < 0))
        return -1;
    audit_record(&job->project, "remove", NULL);
    return project_remove(&job->project, error);
}
