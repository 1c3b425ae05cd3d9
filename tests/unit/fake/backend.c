#include "tests/unit/fake/backend.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/system.h"
#include "common/text.h"
#include "store/home.h"
#include "tests/unit/fake/guest.h"
#include "tests/unit/fake/wait.h"

static atomic_uint calls[FAKE_CALL_COUNT];
static atomic_bool holds[FAKE_CALL_COUNT];
static _Atomic(const char *) failures[FAKE_CALL_COUNT];
static atomic_bool is_holding;
static atomic_int released = -1;
static atomic_uint_fast64_t last_memory;

unsigned fake_calls(enum fake_call call)
{
    return calls[call];
}

void fake_hold_next(enum fake_call call)
{
    released = system_event_new();
    holds[call] = true;
}

void fake_await_held(void)
{
    WAIT_UNTIL(is_holding);
}

void fake_release(void)
{
    system_event_raise(released);
}

void fake_fail_next(enum fake_call call, const char *message)
{
    failures[call] = message;
}

uint64_t fake_last_memory(void)
{
    return last_memory;
}

static int begin_call(enum fake_call call, const struct task *task, struct error *error)
{
    calls[call]++;
    const char *failure = atomic_exchange(&failures[call], NULL);
    if (failure)
        return error_fail(error, "%s", failure);
    if (!atomic_exchange(&holds[call], false))
        return 0;
    is_holding = true;
    const int result = task_wait(task, released, POLLIN, TASK_FOREVER, error);
    is_holding = false;
    return result < 0 ? -1 : 0;
}

/* This file is there while the VM runs. Caller frees. */
static char *running_mark(const char *vm_name)
{
    return text_format("%s/fake-running/%s", home_places()->state, vm_name);
}

static char *existing_mark(const char *vm_name)
{
    return text_format("%s/fake-existing/%s", home_places()->state, vm_name);
}

static int make_mark(const char *path, struct error *error)
{
    AUTO_FREE char *folder = path_parent(path);
    return file_make_folders(folder, 0700, error) < 0 ? -1 : file_write(path, "", 0600, error);
}

bool fake_runs(const char *vm_name)
{
    AUTO_FREE char *mark = running_mark(vm_name);
    return file_exists(mark);
}

void fake_crash(const char *vm_name)
{
    AUTO_FREE char *mark = running_mark(vm_name);
    unlink(mark);
    fake_guest_end(vm_name);
}

static int add_name(void *names, const char *folder, const char *name)
{
    (void)folder;
    text_list_add(names, name);
    return 0;
}

static int list(const char *run_folder, struct backend_listing *listing, const struct task *task,
                struct error *error)
{
    (void)run_folder, (void)task, (void)error;
    AUTO_FREE char *existing = existing_mark("");
    AUTO_FREE char *running = running_mark("");
    file_each(existing, add_name, &listing->names);
    file_each(running, add_name, &listing->running);
    return 0;
}

static int create(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error)
{
    (void)exists;
    AUTO_FREE char *mark = existing_mark(spec->vm.name);
    return begin_call(FAKE_CREATE, task, error) < 0 ? -1 : make_mark(mark, error);
}

static int start(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error)
{
    AUTO_FREE char *mark = running_mark(spec->vm.name);
    /* It runs before the call returns, as a real one would, so a cancelled start has remains. */
    if (make_mark(mark, error) < 0 || begin_call(FAKE_START, task, error) < 0)
        return -1;
    last_memory = spec->plan->memory;
    started->ticket = json_pack("{ss}", "name", spec->vm.name);
    return 0;
}

static int stop(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    if (begin_call(FAKE_STOP, task, error) < 0)
        return -1;
    fake_crash(vm->name);
    return file_remove_tree(vm->run_folder, error);
}

static int remove_vm(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    AUTO_FREE char *mark = existing_mark(vm->name);
    if (begin_call(FAKE_REMOVE, task, error) < 0)
        return -1;
    fake_crash(vm->name);
    unlink(mark);
    return file_remove_tree(vm->run_folder, error);
}

static int check_plan(const struct plan *plan, struct error *error)
{
    (void)plan;
    return begin_call(FAKE_CHECK_PLAN, NULL, error);
}

/* It keeps a quarter of a core busy. */
static void measure(const struct backend_vm *vm, struct backend_usage *usage,
                    const struct task *task)
{
    (void)vm, (void)task;
    *usage = (struct backend_usage){
        .memory = last_memory, .knows_cpu = true, .cpu_microseconds = (uint64_t)clock_now() * 250};
}

static int open_port(const struct backend_vm *vm, enum channel_port port)
{
    return fake_runs(vm->name) ? fake_guest_connect(vm->name, port) : -1;
}

static int open_console(const struct backend_vm *vm)
{
    (void)vm;
    return -1;
}

static int watch(const struct backend_vm *vm, enum vm_part part)
{
    (void)part;
    return fake_runs(vm->name) ? fake_guest_watch(vm->name) : -1;
}

static char *complaints(const struct backend_vm *vm)
{
    (void)vm;
    return text_copy("the fake's last words");
}

static int grow_disk(const struct backend_vm *vm, uint64_t bytes, const struct task *task,
                     struct error *error)
{
    (void)vm, (void)bytes, (void)task;
    return error_fail(error, "no test grows a fake disk");
}

static int switch_disk(const struct backend_vm *vm, const char *overlay, const struct task *task,
                       struct error *error)
{
    (void)vm, (void)overlay;
    return begin_call(FAKE_SWITCH_DISK, task, error);
}

const struct backend fake_backend = {
    .name = "fake",
    .tool = "the fake",
    .capabilities = CAPABILITY_CONCURRENT | CAPABILITY_READONLY_SHARES |
                    CAPABILITY_GUARDED_FOLDERS | CAPABILITY_SHARE_FILTER | CAPABILITY_GUEST_ROOT,
    .list = list,
    .create = create,
    .start = start,
    .stop = stop,
    .remove = remove_vm,
    .check_plan = check_plan,
    .measure = measure,
    .channel = &(const struct backend_channel){open_port, open_console},
    .events = &(const struct backend_events){watch, complaints},
    .disks = &(const struct backend_disks){grow_disk, switch_disk},
};
