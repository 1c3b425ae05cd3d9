/*
 * Machines as transient domains of a libvirt daemon of yard's own.
 *
 * A machine's folder holds pid files, jail specs and logs. The folder behind its `vm` link, with
 * the sockets, is the only part that QEMU sees.
 */
#include "backends/libvirt/libvirt.h"

#include <stdlib.h>
#include <unistd.h>

#include "backends/libvirt/accelerator.h"
#include "backends/libvirt/confine.h"
#include "backends/libvirt/domain_xml.h"
#include "backends/libvirt/examine.h"
#include "backends/libvirt/file_server.h"
#include "backends/libvirt/security_module.h"
#include "backends/libvirt/service.h"
#include "backends/libvirt/warm.h"
#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/text.h"

#define AUTO_DOMAIN __attribute__((cleanup(release_domain)))

enum {
    GRACE_MS = 10000
};

static void release_domain(virDomainPtr *domain)
{
    if (*domain)
        virDomainFree(*domain);
}

/*
 * Each start has a name of its own, and its sockets lie under that name, because libvirt may
 * notice the last one's end late and then deletes that one's sockets.
 */
static char *name_file(const char *folder)
{
    return path_join(folder, "domain");
}

static virDomainPtr find_domain(const char *folder, const struct task *task, struct error *error)
{
    AUTO_FREE char *path = name_file(folder);
    AUTO_FREE char *name = file_text(path);
    AUTO_FREE char *run = path_parent(folder);
    AUTO_CONNECTION virConnectPtr connection = service_connect(run, task, error);
    virDomainPtr domain = connection ? virDomainLookupByName(connection, name) : NULL;
    if (connection && !domain)
        service_error(error, "cannot find the VM");
    return domain;
}

static int prepare_folder(const struct machine *machine, const char *name, const struct task *task,
                          struct error *error)
{
    AUTO_FREE char *sockets = text_format("%s/%s/vm", machine->folder, name);
    AUTO_FREE char *link = path_join(machine->folder, "vm");
    AUTO_FREE char *name_path = name_file(machine->folder);
    const struct program overlay = {
        .arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2",
                                       "-b", machine->base_disk, machine->system_disk),
    };
    if (file_make_folders(sockets, 0700, error) < 0 || file_write(name_path, name, 0600, error) < 0)
        return -1;
    if (symlink(sockets, link) < 0)
        return error_errno(error, "cannot create %s", link);
    return program_run(&overlay, task, error) < 0 ? -1 : confine_hypervisor(machine, error);
}

static int size_disk(virDomainPtr domain, uint64_t bytes, struct error *error)
{
    return virDomainBlockResize(domain, "vdb", bytes, VIR_DOMAIN_BLOCK_RESIZE_BYTES) < 0
               ? service_error(error, "cannot size the data disk")
               : 0;
}

static int start(const struct machine *machine, const struct task *task, struct error *error)
{
    AUTO_FREE char *run = path_parent(machine->folder);
    AUTO_FREE char *name = text_format("yard-%s", digest_random(8).text);
    AUTO_CONNECTION virConnectPtr connection = service_connect(run, task, error);
    if (!connection || prepare_folder(machine, name, task, error) < 0)
        return -1;

    AUTO_FREE char *emulator = service_emulator(run);
    AUTO_FREE char *xml = domain_xml(machine, name, emulator);
    AUTO_DOMAIN virDomainPtr domain = virDomainCreateXML(connection, xml, VIR_DOMAIN_START_PAUSED);
    if (!domain) {
        service_error(error, "cannot start the VM");
        return security_module_explain(task, error);
    }
    if (machine->template && warm_load(domain, machine, task, error) < 0)
        return -1;
    if (virDomainResume(domain) < 0)
        return service_error(error, "cannot run the VM");
    /* This also tells a restored guest that the disk is not the one it was saved with. */
    return size_disk(domain, machine->data_bytes, error);
}

/* The device is plugged in late because a machine that has one cannot be saved. */
static int share(const struct machine *machine, uint64_t *file_limit, const struct task *task,
                 struct error *error)
{
    AUTO_FREE char *socket = path_join(machine->folder, "vm/shares.sock");
    AUTO_FREE char *xml = domain_xml_shares(socket);
    if (file_server_start(machine, socket, file_limit, task, error) < 0)
        return -1;
    AUTO_DOMAIN virDomainPtr domain = find_domain(machine->folder, task, error);
    if (!domain)
        return -1;
    if (virDomainAttachDeviceFlags(domain, xml, VIR_DOMAIN_AFFECT_LIVE) == 0)
        return 0;
    AUTO_FREE char *said = file_server_complaints(machine->folder);
    service_error(error, "cannot share the folders");
    program_quote(error, said);
    return security_module_explain(task, error);
}

static int save(const struct machine *machine, const char *template, const struct task *task,
                struct error *error)
{
    AUTO_DOMAIN virDomainPtr domain = find_domain(machine->folder, task, error);
    return domain ? warm_save(domain, machine, template, task, error) : -1;
}

static int grow_disk(const char *folder, uint64_t bytes, const struct task *task,
                     struct error *error)
{
    AUTO_DOMAIN virDomainPtr domain = find_domain(folder, task, error);
    return domain ? size_disk(domain, bytes, error) : -1;
}

static int switch_disk(const char *folder, const char *overlay, const struct task *task,
                       struct error *error)
{
    const unsigned flags =
        VIR_DOMAIN_SNAPSHOT_CREATE_DISK_ONLY | VIR_DOMAIN_SNAPSHOT_CREATE_REUSE_EXT |
        VIR_DOMAIN_SNAPSHOT_CREATE_NO_METADATA | VIR_DOMAIN_SNAPSHOT_CREATE_ATOMIC;
    AUTO_FREE char *xml = domain_xml_overlay(overlay);
    AUTO_DOMAIN virDomainPtr domain = find_domain(folder, task, error);
    virDomainSnapshotPtr snapshot = domain ? virDomainSnapshotCreateXML(domain, xml, flags) : NULL;
    if (!snapshot)
        return domain ? service_error(error, "cannot switch the data disk") : -1;
    return virDomainSnapshotFree(snapshot);
}

/* By pid, so that it works when libvirt's daemon does not. QEMU flushes its disks on SIGTERM. */
static int destroy(const char *folder, struct error *error)
{
    for (enum machine_part part = 0; part < MACHINE_PART_COUNT; part++) {
        AUTO_FREE char *record = confine_file(folder, part, "pid");
        if (process_end(record, part == MACHINE_HYPERVISOR ? GRACE_MS : 0, error) < 0)
            return -1;
    }
    AUTO_FREE char *run = path_parent(folder);
    service_sweep_logs(run);
    return file_remove_tree(folder, error);
}

static char *complaints(const char *folder)
{
    AUTO_FREE char *name_path = name_file(folder);
    AUTO_FREE char *name = file_text(name_path);
    AUTO_FREE char *run = path_parent(folder);
    AUTO_FREE char *log = service_domain_log(run, name);
    AUTO_FREE char *hypervisor = file_tail(log, 300);
    AUTO_FREE char *server = file_server_complaints(folder);
    return text_trim(text_format("%s\n%s", hypervisor, server));
}

const struct backend libvirt_backend = {
    .name = "libvirt",
    .capabilities = BACKEND_CONCURRENT | BACKEND_FIREWALL | BACKEND_HOST_EGRESS |
                    BACKEND_READONLY_SHARES | BACKEND_GUARDED_FOLDERS | BACKEND_GUEST_ROOT |
                    BACKEND_WARM_START | BACKEND_SNAPSHOTS | BACKEND_AGENT,
    .examine = examine_host,
    .probe = accelerator_probe,
    .start = start,
    .share = share,
    .save = save,
    .grow_disk = grow_disk,
    .switch_disk = switch_disk,
    .destroy = destroy,
    .watch = confine_watch,
    .inspect = confine_inspect,
    .complaints = complaints,
    .rest = service_stop,
};
