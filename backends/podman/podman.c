/* VMs that are kept by `podman machine` 4 or 5. docs/backends.md says what holds in them. */
#include "backends/podman/podman.h"

#include <string.h>

#include "backends/podman/connections.h"
#include "backends/tool_vm.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"

#define MACHINE(...) PROGRAM_ARGUMENTS("podman", "machine", __VA_ARGS__)

/* In the units that podman's flags take. */
struct sizes {
    uint64_t cpus, mebibytes, gibibytes;
};

static int check_plan(const struct plan *plan, struct error *error)
{
    for (size_t i = 0; i < plan->shares.count; i++) {
        const char *path = plan->shares.items[i].path;
        if (strpbrk(path, ":,$%\"'\\ \t\r\n"))
            return error_set(
                error, ERROR_CONFIG,
                "podman machine cannot share %s, because its path has white space or one of "
                ":,$%%\"'\\ in it; rename the folder, or use the libvirt backend",
                path);
    }
    return 0;
}

static json_t *list_raw(const struct task *task, struct error *error)
{
    const char *const *arguments = MACHINE("list", "--format", "json");
    json_auto_t *found = tool_ask_json(arguments, task, error);
    bool sound = json_is_array(found);
    for (size_t i = 0; i < json_array_size(found); i++)
        sound &= json_is_string(json_at(json_array_get(found, i), "Name"));
    if (found && !sound) {
        AUTO_FREE char *text = json_dumps(found, 0);
        tool_misheard(arguments, text, error);
    }
    return sound ? json_incref(found) : NULL;
}

static int list(const char *run_folder, struct backend_listing *listing, const struct task *task,
                struct error *error)
{
    (void)run_folder;
    json_auto_t *found = list_raw(task, error);
    if (!found)
        return -1;
    size_t index;
    json_t *entry;
    json_array_foreach (found, index, entry) {
        /* Podman 4 marks the default with a star. */
        AUTO_FREE char *name =
            text_slice(json_text(entry, "Name"), strcspn(json_text(entry, "Name"), "*"));
        /* A cancelled start leaves this set. yard's own starts are kept apart by a lock. */
        const bool starting = json_flag(entry, "Starting") && !text_starts(name, BACKEND_VM_PREFIX);
        text_list_add(&listing->names, name);
        if (json_flag(entry, "Running") || starting)
            text_list_add(&listing->running, name);
    }
    return 0;
}

/* Unlike `list`, whose sizes are strings of bytes, this gives numbers of MiB and GiB. */
static json_t *describe(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    const char *const *arguments = MACHINE("inspect", vm->name);
    json_auto_t *found = tool_ask_json(arguments, task, error);
    if (!found)
        return NULL;
    json_t *description = json_array_get(found, 0);
    if (json_count(description, "SSHConfig.Port") && json_count(description, "Resources.CPUs"))
        return json_incref(description);
    AUTO_FREE char *text = json_dumps(found, 0);
    tool_misheard(arguments, text, error);
    return NULL;
}

static struct sizes sizes_of(const struct plan *plan)
{
    return (struct sizes){plan->cpus, plan->memory / MIB, (plan->disk + GIB - 1) / GIB};
}

/* Adds a flag for each size that is not yet as wanted. */
static void add_size_flags(struct sizes wanted, struct sizes present, struct text_list *flags)
{
    if (wanted.cpus != present.cpus)
        text_list_add_format(flags, "--cpus=%ju", (uintmax_t)wanted.cpus);
    if (wanted.mebibytes != present.mebibytes)
        text_list_add_format(flags, "--memory=%ju", (uintmax_t)wanted.mebibytes);
    if (wanted.gibibytes != present.gibibytes)
        text_list_add_format(flags, "--disk-size=%ju", (uintmax_t)wanted.gibibytes);
}

/* Any volume replaces podman's default, which is the whole home folder. */
static void add_volume_flags(const struct share_list *shares, struct text_list *flags)
{
    for (size_t i = 0; i < shares->count; i++)
        text_list_add_format(flags, "--volume=%s:%s", shares->items[i].path, shares->items[i].path);
}

static int do_with_flags(const struct backend_vm *vm, const char *subcommand,
                         const struct text_list *flags, const struct task *task,
                         struct error *error)
{
    AUTO_TEXT_LIST struct text_list arguments = {0};
    text_list_add(&arguments, "podman");
    text_list_add(&arguments, "machine");
    text_list_add(&arguments, subcommand);
    text_list_add_all(&arguments, flags);
    text_list_add(&arguments, vm->name);
    return connections_do(vm->state_folder, (const char *const *)arguments.items, task, error);
}

/* podman does not show a VM's volumes, so their flags are kept in a file, as a JSON array. */
static char *volumes_file(const struct backend_vm *vm)
{
    return path_join(vm->state_folder, "volumes");
}

static int record_volumes(const struct backend_vm *vm, const struct text_list *volumes,
                          struct error *error)
{
    if (file_make_folders(vm->state_folder, 0700, error) < 0)
        return -1;
    AUTO_FREE char *path = volumes_file(vm);
    json_auto_t *array = text_list_to_json(volumes);
    AUTO_FREE char *text = json_dumps(array, 0);
    return file_replace(path, text, strlen(text), error);
}

static int check_volumes(const struct backend_spec *spec, struct error *error)
{
    AUTO_FREE char *path = volumes_file(&spec->vm);
    json_auto_t *array = json_load_file(path, 0, NULL);
    if (!json_is_array(array)) {
        error_fail(error, "%s is missing or damaged, so yard cannot tell what the VM shares", path);
        return error_hint(error, "restore that file, or delete the VM and its data with `yard rm`");
    }
    AUTO_TEXT_LIST struct text_list recorded = {0};
    AUTO_TEXT_LIST struct text_list wanted = {0};
    text_list_add_json(&recorded, array);
    add_volume_flags(&spec->plan->shares, &wanted);
    if (text_list_equal(&recorded, &wanted))
        return 0;
    error_set(error, ERROR_CONFIG, "podman cannot change which folders an existing VM shares");
    return error_hint(error, "put the shares back as they were, or delete the VM with `yard rm`");
}

static int create_new(const struct backend_spec *spec, const struct task *task, struct error *error)
{
    AUTO_TEXT_LIST struct text_list volumes = {0};
    add_volume_flags(&spec->plan->shares, &volumes);
    if (record_volumes(&spec->vm, &volumes, error) < 0)
        return -1;
    AUTO_TEXT_LIST struct text_list flags = {0};
    add_size_flags(sizes_of(spec->plan), (struct sizes){0}, &flags);
    text_list_add_all(&flags, &volumes);
    return do_with_flags(&spec->vm, "init", &flags, task, error);
}

static int update(const struct backend_spec *spec, const struct task *task, struct error *error)
{
    if (check_volumes(spec, error) < 0)
        return -1;
    json_auto_t *description = describe(&spec->vm, task, error);
    if (!description)
        return -1;
    const struct sizes wanted = sizes_of(spec->plan);
    const struct sizes present = {.cpus = json_count(description, "Resources.CPUs"),
                                  .mebibytes = json_count(description, "Resources.Memory"),
                                  .gibibytes = json_count(description, "Resources.DiskSize")};
    if (wanted.gibibytes < present.gibibytes)
        return error_set(error, ERROR_CONFIG,
                         "disk is %ju GiB, but the VM's is already %ju GiB and cannot shrink",
                         (uintmax_t)wanted.gibibytes, (uintmax_t)present.gibibytes);
    AUTO_TEXT_LIST struct text_list flags = {0};
    add_size_flags(wanted, present, &flags);
    return flags.count ? do_with_flags(&spec->vm, "set", &flags, task, error) : 0;
}

static int create(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error)
{
    return exists ? update(spec, task, error) : create_new(spec, task, error);
}

/* podman keeps no record of the VM's host key, and itself connects without a check. */
static void add_ssh_command(const json_t *login, struct text_list *ssh)
{
    static const char *const fixed[] = {"ssh",
                                        "-Fnone",
                                        "-oBatchMode=yes",
                                        "-oLogLevel=ERROR",
                                        "-oIdentitiesOnly=yes",
                                        "-oStrictHostKeyChecking=no",
                                        "-oUserKnownHostsFile=/dev/null",
                                        "-oForwardAgent=no"};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        text_list_add(ssh, fixed[i]);
    text_list_add(ssh, "-i");
    text_list_add(ssh, json_text(login, "IdentityPath"));
    text_list_add_format(ssh, "-p%ju", (uintmax_t)json_count(login, "Port"));
    text_list_add_format(ssh, "%s@127.0.0.1", json_text(login, "RemoteUsername"));
}

static int start(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error)
{
    const struct backend_vm *vm = &spec->vm;
    if (connections_do(vm->state_folder, MACHINE("start", vm->name), task, error) < 0) {
        if (strstr(error->message, "only one VM can be active at a time"))
            error->code = ERROR_BUSY;
        return -1;
    }
    json_auto_t *description = describe(vm, task, error);
    if (!description)
        return -1;
    const char *socket = json_text(description, "ConnectionInfo.PodmanSocket.Path");
    if (!*socket)
        return error_fail(error,
                          "`podman machine inspect` shows no socket for %s; is gvproxy installed?",
                          vm->name);
    AUTO_TEXT_LIST struct text_list ssh = {0};
    add_ssh_command(json_at(description, "SSHConfig"), &ssh);
    /* podman 4.9 gives every VM the same socket. */
    const struct tool_vm_access access = {.socket = socket, .socket_is_reused = true, .ssh = &ssh};
    tool_vm_fill_started(&access, started);
    return 0;
}

/* podman has no way to stop a VM by force without deleting it. */
static int stop(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    const struct task brief = task_within(task, TOOL_STOP_MS);
    enum tool_vm_state state;
    if (tool_vm_find(&podman_backend, vm, &state, &brief, error) < 0)
        return -1;
    if (state == TOOL_VM_RUNNING && tool_do(MACHINE("stop", vm->name), &brief, error) < 0)
        return -1;
    return file_remove_tree(vm->run_folder, error);
}

static int remove_vm(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    const struct task brief = task_within(task, TOOL_STOP_MS);
    enum tool_vm_state state;
    if (tool_vm_find(&podman_backend, vm, &state, &brief, error) < 0)
        return -1;
    const char *const *arguments = MACHINE("rm", "--force", vm->name);
    if (state != TOOL_VM_ABSENT && connections_do(vm->state_folder, arguments, &brief, error) < 0)
        return -1;
    return tool_vm_remove_folders(vm, error);
}

static void examine(const struct backend_needs *needs, json_t *findings, const struct task *task)
{
    (void)needs;
    tool_vm_examine(&podman_backend, findings, task);
}

static const char *const placing_variables[] = {"HOME",
                                                "XDG_CONFIG_HOME",
                                                "XDG_DATA_HOME",
                                                "XDG_RUNTIME_DIR",
                                                "TMPDIR",
                                                "CONTAINERS_CONF",
                                                "CONTAINERS_MACHINE_PROVIDER",
                                                NULL};

const struct backend podman_backend = {
    .name = "podman",
    .tool = "podman",
    .capabilities = CAPABILITY_GUEST_ROOT,
    .start_limit_ms = TOOL_START_MS,
    .stop_command = "podman machine stop",
    .placing_variables = placing_variables,
    .list = list,
    .create = create,
    .start = start,
    .stop = stop,
    .remove = remove_vm,
    .open_engine = tool_vm_open_engine,
    .check_plan = check_plan,
    .examine = examine,
    .shell = &tool_vm_shell,
};
