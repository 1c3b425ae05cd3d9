#include "backends/libvirt/warm.h"

#include <fcntl.h>
#include <libvirt/libvirt-qemu.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backends/libvirt/confine.h"
#include "backends/libvirt/service.h"
#include "backends/libvirt/sparse.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/text.h"
#include "common/units.h"

#define STATE_FILE "state"
#define STATE_LIMIT (64 * MIB)

enum {
    TIMEOUT_MS = 60000
};

/* Takes over `arguments`. `reply` may be NULL. */
static int monitor(virDomainPtr domain, const char *name, json_t *arguments, json_t **reply,
                   struct error *error)
{
    json_auto_t *command = json_pack("{ss so*}", "execute", name, "arguments", arguments);
    AUTO_FREE char *text = json_dumps(command, JSON_COMPACT);
    AUTO_FREE char *answer = NULL;
    if (virDomainQemuMonitorCommand(domain, text, &answer, 0) < 0)
        return service_error(error, name);
    json_auto_t *parsed = json_loads(answer, 0, NULL);
    if (!json_at(parsed, "return"))
        return error_fail(error, "%s: %s", name, json_text(parsed, "error.desc"));
    if (reply)
        *reply = json_incref(json_at(parsed, "return"));
    return 0;
}

static int migrate(virDomainPtr domain, const char *command, const char *socket,
                   struct error *error)
{
    json_t *ability =
        json_pack("{s[{ss sb}]}", "capabilities", "capability", "x-ignore-shared", "state", true);
    if (monitor(domain, "migrate-set-capabilities", ability, NULL, error) < 0)
        return -1;
    return monitor(domain, command, json_pack("{ss+}", "uri", "unix:", socket), NULL, error);
}

static int await_migration(virDomainPtr domain, const struct machine *machine,
                           const struct task *task, struct error *error)
{
    AUTO_CLOSE int hypervisor = confine_watch(machine->folder, MACHINE_HYPERVISOR);
    struct patience patience = patience_begin(hypervisor, TIMEOUT_MS);
    while (!patience_is_over(&patience)) {
        json_auto_t *reply = NULL;
        if (monitor(domain, "query-migrate", NULL, &reply, error) < 0)
            return -1;
        if (text_equal(json_text(reply, "status"), "completed"))
            return 0;
        if (text_equal(json_text(reply, "status"), "failed"))
            return error_fail(error, "QEMU could not move the state: %s",
                              json_text(reply, "error-desc"));
        if (task_sleep(task, 2, error) < 0)
            return -1;
    }
    return error_fail(error, "QEMU took too long to move the state");
}

static int save_ram(const struct machine *machine, const char *template, struct error *error)
{
    AUTO_FREE char *path = path_join(template, WARM_RAM_FILE);
    AUTO_CLOSE int from = confine_open_ram(machine->folder);
    AUTO_CLOSE int to = from < 0 ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const off_t size = (off_t)machine->memory;
    if (to < 0 || ftruncate(to, size) < 0 || sparse_copy(from, to, 0, size, true) < 0)
        return error_errno(error, "cannot write %s", path);
    return 0;
}

int warm_save(virDomainPtr domain, const struct machine *machine, const char *template,
              const struct task *task, struct error *error)
{
    AUTO_FREE char *socket = path_join(machine->folder, "vm/state.sock");
    AUTO_FREE char *path = path_join(template, STATE_FILE);
    AUTO_CLOSE int listener = io_listen(socket, 0600);
    if (listener < 0)
        return error_errno(error, "cannot listen on %s", socket);
    /* A paused guest stays paused when it is loaded, until the new machine is ready for it. */
    if (virDomainSuspend(domain) < 0)
        return service_error(error, "cannot pause the VM");
    if (migrate(domain, "migrate", socket, error) < 0)
        return -1;
    struct patience patience = patience_of_task(task, TIMEOUT_MS);
    const int ready = patience_wait(&patience, task, listener, POLLIN, error);
    if (ready <= 0)
        return ready < 0 ? -1 : error_fail(error, "QEMU did not send the state");
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    AUTO_BUFFER struct buffer state = {0};
    if (io_read_all(fd, STATE_LIMIT, &state, task, TIMEOUT_MS, error) < 0 ||
        await_migration(domain, machine, task, error) < 0)
        return error_wrap(error, "cannot save the VM");
    return file_replace(path, state.data, state.length, error) < 0
               ? -1
               : save_ram(machine, template, error);
}

int warm_load(virDomainPtr domain, const struct machine *machine, const struct task *task,
              struct error *error)
{
    AUTO_FREE char *socket = path_join(machine->folder, "vm/state.sock");
    AUTO_FREE char *path = path_join(machine->template, STATE_FILE);
    AUTO_BUFFER struct buffer state = {0};
    if (file_read(path, STATE_LIMIT, &state, error) < 0 ||
        migrate(domain, "migrate-incoming", socket, error) < 0)
        return -1;
    AUTO_CLOSE int fd = io_connect(socket, IO_BLOCKING);
    if (fd < 0 || io_write(fd, state.data, state.length) < 0)
        return error_errno(error, "QEMU did not take the saved state");
    memory_close_at(&fd);
    return await_migration(domain, machine, task, error);
}
