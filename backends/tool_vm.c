/* A ticket is {socket, ssh, pid, folder, socket_stamp}, of which the last three may be missing. */
#include "backends/tool_vm.h"

#include "common/advice.h"
#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/text.h"

/* Tells a socket from a later one at the same path. */
static struct digest_text stamp_socket(const char *socket)
{
    struct digest digest;
    struct error ignored;
    digest_start(&digest);
    digest_add_stamp(&digest, socket, &ignored);
    return digest_finish(&digest, 16);
}

void tool_vm_fill_started(const struct tool_vm_access *access, struct backend_started *started)
{
    json_t *ticket = json_object();
    json_object_set_new(ticket, "socket", json_string(access->socket));
    json_object_set_new(ticket, "ssh", text_list_to_json(access->ssh));
    if (access->pid)
        json_object_set_new(ticket, "pid", json_integer(access->pid));
    if (access->folder)
        json_object_set_new(ticket, "folder", json_string(access->folder));
    if (access->socket_is_reused)
        json_object_set_new(ticket, "socket_stamp", json_string(stamp_socket(access->socket).text));
    started->ticket = ticket;
    started->data_folder = access->folder ? text_copy(access->folder) : NULL;
}

int tool_vm_open_engine(const struct backend_vm *vm)
{
    const char *socket = json_text(vm->ticket, "socket");
    const char *stamp = json_text(vm->ticket, "socket_stamp");
    if (!*socket)
        return -1;
    /* The stamp is compared afterwards, so that the socket cannot be replaced in between. */
    AUTO_CLOSE int fd = io_connect(socket, IO_NONBLOCKING);
    if (*stamp && !text_equal(stamp, stamp_socket(socket).text))
        return -1;
    return memory_take_fd(&fd);
}

static uint64_t memory_of(const struct backend_vm *vm)
{
    const pid_t pid = (pid_t)json_count(vm->ticket, "pid");
    return pid ? system_process_memory(pid) : 0;
}

void tool_vm_inspect(const struct backend_vm *vm, struct backend_view *view,
                     const struct task *task)
{
    (void)task;
    view->memory = memory_of(vm);
}

void tool_vm_measure(const struct backend_vm *vm, struct backend_usage *usage,
                     const struct task *task)
{
    (void)task;
    usage->memory = memory_of(vm);
}

static void add_ssh_arguments(const struct backend_vm *vm, struct text_list *arguments)
{
    text_list_add_json(arguments, json_at(vm->ticket, "ssh"));
}

const struct backend_shell tool_vm_shell = {.command = add_ssh_arguments};

int tool_vm_find(const struct backend *backend, const struct backend_vm *vm,
                 enum tool_vm_state *state, const struct task *task, struct error *error)
{
    struct backend_listing listing = {0};
    const int result = backend->list(NULL, &listing, task, error);
    *state = TOOL_VM_ABSENT;
    if (text_list_has(&listing.running, vm->name))
        *state = TOOL_VM_RUNNING;
    else if (text_list_has(&listing.names, vm->name))
        *state = TOOL_VM_STOPPED;
    backend_listing_free(&listing);
    return result;
}

void tool_vm_examine(const struct backend *backend, json_t *findings, const struct task *task)
{
    AUTO_FREE char *tool = program_find(task, backend->tool);
    AUTO_FREE char *ssh = program_find(task, "ssh");
    advice_add_program(findings, backend->tool, tool, FINDING_PROBLEM);
    advice_add_program(findings, "ssh", ssh, FINDING_PROBLEM);
    if (!tool)
        return;
    struct backend_listing listing = {0};
    struct error error;
    if (backend->list(NULL, &listing, task, &error) == 0)
        advice_add_finding(findings, "its VMs", FINDING_OK, "the backend can list them", NULL);
    else
        advice_add_finding(findings, "its VMs", FINDING_PROBLEM, error.message,
                           "fix what it reports, or choose another backend");
    backend_listing_free(&listing);
}

int tool_vm_remove_folders(const struct backend_vm *vm, struct error *error)
{
    if (file_remove_tree(vm->run_folder, error) < 0)
        return -1;
    return file_remove_tree(vm->state_folder, error);
}
