#include "backends/calls.h"

/*
 * These end a call that hangs. They are far above what a slow, busy host needs, because each wait
 * inside a backend has a shorter time-out of its own.
 */
enum {
    MINUTE_MS = 60000,
    LOOK_MS = MINUTE_MS,
    DISK_MS = 2 * MINUTE_MS,
    USUAL_MS = 10 * MINUTE_MS,
};

static struct task start_task(const struct backend *backend, const struct task *task)
{
    return task_within(task, backend->start_limit_ms ? backend->start_limit_ms : USUAL_MS);
}

/* Whoever cancels wants the VM stopped too, and a stop itself ends the processes that are needed.
 */
static struct task stop_task(const struct task *task)
{
    struct task steady = task_uncancellable(task);
    for (size_t i = 0; i < TASK_NEED_LIMIT; i++)
        steady.needs[i] = (struct task_need){.handle = -1};
    return task_within(&steady, USUAL_MS);
}

static int conclude(int result, const struct backend *backend, const char *step,
                    struct error *error)
{
    if (result >= 0)
        return 0;
    if (error->code == ERROR_DEADLINE)
        error_prefix(error, "the %s backend did not %s in time", backend->name, step);
    return -1;
}

int backend_list(const struct backend *backend, const char *run_folder,
                 struct backend_listing *listing, const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, LOOK_MS);
    const int result = backend->list(run_folder, listing, &limited, error);
    return conclude(result, backend, "list its VMs", error);
}

int backend_create(const struct backend *backend, const struct backend_spec *spec, bool exists,
                   const struct task *task, struct error *error)
{
    const struct task limited = start_task(backend, task);
    const int result = backend->create(spec, exists, &limited, error);
    return conclude(result, backend, exists ? "update the VM" : "create the VM", error);
}

int backend_start(const struct backend *backend, const struct backend_spec *spec,
                  struct backend_started *started, const struct task *task, struct error *error)
{
    const struct task limited = start_task(backend, task);
    *started = (struct backend_started){0};
    const int result = backend->start(spec, started, &limited, error);
    return conclude(result, backend, "start the VM", error);
}

int backend_stop(const struct backend *backend, const struct backend_vm *vm,
                 const struct task *task, struct error *error)
{
    const struct task limited = stop_task(task);
    const int result = backend->stop(vm, &limited, error);
    return conclude(result, backend, "stop the VM", error);
}

int backend_remove(const struct backend *backend, const struct backend_vm *vm,
                   const struct task *task, struct error *error)
{
    const struct task limited = stop_task(task);
    const int result = backend->remove(vm, &limited, error);
    return conclude(result, backend, "remove the VM", error);
}

void backend_examine(const struct backend *backend, const struct backend_needs *needs,
                     json_t *findings, const struct task *task)
{
    const struct task limited = task_within(task, USUAL_MS);
    if (backend->examine)
        backend->examine(needs, findings, &limited);
}

void backend_inspect(const struct backend *backend, const struct backend_vm *vm,
                     struct backend_view *view)
{
    const struct task limited = task_within(NULL, LOOK_MS);
    *view = (struct backend_view){0};
    if (backend->inspect)
        backend->inspect(vm, view, &limited);
}

void backend_measure(const struct backend *backend, const struct backend_vm *vm,
                     struct backend_usage *usage)
{
    const struct task limited = task_within(NULL, LOOK_MS);
    *usage = (struct backend_usage){0};
    if (backend->measure)
        backend->measure(vm, usage, &limited);
}

void backend_stop_helpers(const struct backend *backend, const char *run_folder)
{
    const struct task limited = task_within(NULL, LOOK_MS);
    if (backend->stop_helpers)
        backend->stop_helpers(run_folder, &limited);
}

int backend_probe(const struct backend *backend, enum accelerator wanted, const char *kernel,
                  struct backend_host *host, const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, USUAL_MS);
    const int result = backend->image->probe(wanted, kernel, host, &limited, error);
    return conclude(result, backend, "examine the host", error);
}

int backend_offer_shares(const struct backend *backend, const struct backend_spec *spec,
                         const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, USUAL_MS);
    const int result = backend->shares->offer(spec, &limited, error);
    return conclude(result, backend, "share the folders", error);
}

int backend_save(const struct backend *backend, const struct backend_spec *spec,
                 const char *template, const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, USUAL_MS);
    const int result = backend->memory->save(spec, template, &limited, error);
    return conclude(result, backend, "save the VM", error);
}

int backend_grow_disk(const struct backend *backend, const struct backend_vm *vm, uint64_t bytes,
                      const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, DISK_MS);
    const int result = backend->disks->grow(vm, bytes, &limited, error);
    return conclude(result, backend, "grow the data disk", error);
}

int backend_switch_disk(const struct backend *backend, const struct backend_vm *vm,
                        const char *overlay, const struct task *task, struct error *error)
{
    const struct task limited = task_within(task, DISK_MS);
    const int result = backend->disks->switch_to(vm, overlay, &limited, error);
    return conclude(result, backend, "switch the data disk", error);
}
