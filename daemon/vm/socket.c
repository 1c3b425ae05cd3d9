/* podman.sock. It listens while the VM runs or sleeps, and a connection wakes it. */
#include <stdlib.h>
#include <unistd.h>

#include "backends/registry.h"
#include "common/loop/relay.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "daemon/engine/client.h"
#include "daemon/vm/internal.h"

struct caller {
    struct vm *vm;
    int fd;
};

static void on_client_closed(void *vm)
{
    vm_table_note_client(vm, false);
}

/* The backend's own tool sees to ports, so nothing needs a review. */
static void pass_through(struct vm *vm, int fd)
{
    struct stream *engine = agent_connection_open(vm->connections->agent, "engine");
    if (engine) {
        relay_start(stream_from_fd(fd), engine, &(struct relay_hooks){.closed = on_client_closed},
                    vm);
    } else {
        close(fd);
        on_client_closed(vm);
    }
}

static void on_awake(void *context, const struct error *error)
{
    struct caller *caller = context;
    struct vm *vm = caller->vm;
    if (error) {
        close(caller->fd);
        on_client_closed(vm);
    } else if (!registry_for_plan(vm->facts->plan)->channel) {
        pass_through(vm, caller->fd);
    } else {
        const struct client_host host = {.agent = vm->connections->agent,
                                         .connections = vm->connections,
                                         .forwards = vm->forwards,
                                         .plan = vm->facts->plan,
                                         .live_plan = vm->plan,
                                         .has_builder = vm->facts->has_builder,
                                         .closed = on_client_closed,
                                         .context = vm};
        client_serve(caller->fd, &host);
    }
    free(caller);
}

static void on_accepted(void *context, int fd)
{
    struct vm *vm = context;
    if (!io_peer_is_self(fd)) {
        close(fd);
        return;
    }
    struct caller *caller = memory_new(sizeof(*caller));
    *caller = (struct caller){vm, fd};
    vm_table_note_client(vm, true);
    if (vm->state == STATE_RUNNING)
        on_awake(caller, NULL);
    else
        vm_states_order(vm,
                        &(struct vm_order){.goal = VM_WAKE, .done = on_awake, .context = caller});
}

int vm_socket_open(struct vm *vm, struct error *error)
{
    AUTO_FREE char *path = project_socket(&vm->project);
    AUTO_FREE char *folder = path_parent(path);
    if (vm->socket && file_exists(path))
        return 0;
    vm_socket_close(vm);
    if (file_make_folders(folder, 0700, error) < 0)
        return -1;
    const int fd = io_listen(path, 0600);
    if (fd < 0)
        return error_errno(error, "cannot listen on %s", path);
    vm->socket = listener_new(fd, on_accepted, vm);
    return 0;
}

void vm_socket_close(struct vm *vm)
{
    AUTO_FREE char *path = project_socket(&vm->project);
    listener_free(vm->socket);
    vm->socket = NULL;
    unlink(path);
}
