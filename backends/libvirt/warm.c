#include "backends/libvirt/warm.h"

#include <errno.h>
#include <fcntl.h>
#include <libvirt/libvirt-qemu.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backends/libvirt/process_view.h"
#include "backends/libvirt/sparse.h"
#include "backends/libvirt/vm_folder.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"

#define STATE_FILE "state"
#define STATE_LIMIT (64 * MIB)
/* How much RAM is copied between two looks at the task. */
#define RAM_PIECE (128 * MIB)

enum {
    TIMEOUT_MS = 60000
};

/* The way to one VM's QEMU. */
struct monitor {
    const struct libvirt_client *connection;
    virDomainPtr domain;
    const char *folder;
    const struct task *task;
};

/* Takes over `arguments`. `reply` may be NULL. */
static int ask(const struct monitor *monitor, const char *name, json_t *arguments, json_t **reply,
               struct error *error)
{
    json_auto_t *command = json_pack("{ss so*}", "execute", name, "arguments", arguments);
    AUTO_FREE char *text = json_dumps(command, JSON_COMPACT);
    AUTO_FREE char *answer = NULL;
    if (virDomainQemuMonitorCommand(monitor->domain, text, &answer, 0) < 0)
        return libvirt_client_fail(monitor->connection, name, error);
    json_auto_t *parsed = json_loads(answer, 0, NULL);
    if (!json_at(parsed, "return"))
        return error_fail(error, "%s: %s", name, json_text(parsed, "error.desc"));
    if (reply)
        *reply = json_incref(json_at(parsed, "return"));
    return 0;
}

static int migrate(const struct monitor *monitor, const char *command, const char *socket,
                   struct error *error)
{
    json_t *ability =
        json_pack("{s[{ss sb}]}", "capabilities", "capability", "x-ignore-shared", "state", true);
    if (ask(monitor, "migrate-set-capabilities", ability, NULL, error) < 0)
        return -1;
    return ask(monitor, command, json_pack("{ss+}", "uri", "unix:", socket), NULL, error);
}

static int await_migration(const struct monitor *monitor, struct error *error)
{
    AUTO_CLOSE int hypervisor = vm_folder_watch(monitor->folder, PART_HYPERVISOR);
    struct patience patience = patience_begin(hypervisor, TIMEOUT_MS);
    while (!patience_is_over(&patience)) {
        json_auto_t *reply = NULL;
        if (ask(monitor, "query-migrate", NULL, &reply, error) < 0)
            return -1;
        if (text_equal(json_text(reply, "status"), "completed"))
            return 0;
        if (text_equal(json_text(reply, "status"), "failed"))
            return error_fail(error, "QEMU could not save or load the VM's state: %s",
                              json_text(reply, "error-desc"));
        if (task_sleep(monitor->task, 2, error) < 0)
            return -1;
    }
    return error_fail(error, "QEMU took too long to save or load the VM's state");
}

static int save_ram(const struct backend_spec *spec, const char *template, const struct task *task,
                    struct error *error)
{
    AUTO_FREE char *path = path_join(template, WARM_RAM_FILE);
    AUTO_CLOSE int from = process_view_open_ram(spec->vm.run_folder, O_RDONLY);
    if (from < 0)
        return error_errno(error, "cannot read the VM's memory");
    const off_t size = (off_t)spec->plan->memory;
    AUTO_CLOSE int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (to < 0 || ftruncate(to, size) < 0)
        return error_errno(error, "cannot write %s", path);
    for (off_t start = 0; start < size; start += (off_t)RAM_PIECE) {
        if (task_sleep(task, 0, error) < 0)
            return -1;
        if (sparse_copy(from, to, start, MIN(size, start + (off_t)RAM_PIECE), true) < 0)
            return error_errno(error, "cannot write %s", path);
    }
    return 0;
}

static int receive_state(const struct monitor *monitor, struct buffer *state, struct error *error)
{
    AUTO_FREE char *socket = path_join(monitor->folder, "vm/state.sock");
    AUTO_CLOSE int listener = io_listen(socket, 0600);
    if (listener < 0)
        return error_errno(error, "cannot listen on %s", socket);
    if (migrate(monitor, "migrate", socket, error) < 0)
        return -1;
    struct patience patience = patience_of_task(monitor->task, TIMEOUT_MS);
    const int ready = patience_wait(&patience, monitor->task, listener, POLLIN, error);
    if (ready <= 0)
        return ready < 0 ? -1 : error_fail(error, "QEMU did not send the state");
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot take QEMU's connection");
    if (io_read_all(fd, STATE_LIMIT, state, monitor->task, TIMEOUT_MS, error) < 0)
        return -1;
    return await_migration(monitor, error);
}

int warm_save(const struct libvirt_client *connection, virDomainPtr domain,
              const struct backend_spec *spec, const char *template, const struct task *task,
              struct error *error)
{
    const struct monitor monitor = {connection, domain, spec->vm.run_folder, task};
    /* A paused guest stays paused when it is loaded, until the new VM is ready for it. */
    if (virDomainSuspend(domain) < 0)
        return libvirt_client_fail(connection, "cannot pause the VM", error);
    AUTO_BUFFER struct buffer state = {0};
    if (receive_state(&monitor, &state, error) < 0)
        return error_wrap(error, "cannot save the VM");
    AUTO_FREE char *path = path_join(template, STATE_FILE);
    if (file_replace(path, state.data, state.length, error) < 0)
        return -1;
    return save_ram(spec, template, task, error);
}

static int send_state(const char *socket, struct buffer *state, const struct task *task,
                      struct error *error)
{
    AUTO_CLOSE int fd = io_connect(socket, IO_NONBLOCKING);
    if (fd < 0)
        return error_errno(error, "QEMU did not take the saved state");
    while (state->length) {
        if (task_wait(task, fd, POLLOUT, TASK_FOREVER, error) < 0)
            return -1;
        const ssize_t count = send(fd, state->data, state->length, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN)
            return error_errno(error, "QEMU did not take the saved state");
        if (count > 0)
            buffer_drop(state, (size_t)count);
    }
    return 0;
}

int warm_load(const struct libvirt_client *connection, virDomainPtr domain,
              const struct backend_spec *spec, const struct task *task, struct error *error)
{
    const struct monitor monitor = {connection, domain, spec->vm.run_folder, task};
    AUTO_FREE char *socket = path_join(spec->vm.run_folder, "vm/state.sock");
    AUTO_FREE char *path = path_join(spec->boot->template, STATE_FILE);
    AUTO_BUFFER struct buffer state = {0};
    if (file_read(path, STATE_LIMIT, &state, error) < 0)
        return -1;
    if (migrate(&monitor, "migrate-incoming", socket, error) < 0)
        return -1;
    if (send_state(socket, &state, task, error) < 0)
        return -1;
    if (await_migration(&monitor, error) < 0)
        return -1;
    task_report(task, TASK_TRACE, "host: loading the devices' state");
    return 0;
}
