/*
 * VMs as transient domains of a libvirt daemon of yard's own. A VM is known by its run folder, and
 * libvirt forgets it when its process ends. So there is nothing to create or to remove, and a stop
 * does not depend on the daemon.
 */
#include "backends/libvirt/libvirt.h"

#include <string.h>

#include "backends/libvirt/accelerator.h"
#include "backends/libvirt/confine.h"
#include "backends/libvirt/domain_xml.h"
#include "backends/libvirt/examine.h"
#include "backends/libvirt/file_server.h"
#include "backends/libvirt/process_view.h"
#include "backends/libvirt/ram_loader.h"
#include "backends/libvirt/security_module.h"
#include "backends/libvirt/service.h"
#include "backends/libvirt/vm_folder.h"
#include "backends/libvirt/warm.h"
#include "common/digest.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/text.h"
#include "store/qcow2.h"

static struct libvirt_client *connect_for(const struct backend_vm *vm, const struct task *task,
                                          struct error *error)
{
    AUTO_FREE char *run = path_parent(vm->run_folder);
    return service_connect(run, task, error);
}

/* Passes on the failure of a `connection` that is NULL. */
static virDomainPtr find_domain(const struct libvirt_client *connection,
                                const struct backend_vm *vm, struct error *error)
{
    if (!connection)
        return NULL;
    AUTO_FREE char *name = vm_folder_domain(vm->run_folder);
    virDomainPtr domain = virDomainLookupByName(libvirt_client_handle(connection), name);
    if (!domain)
        libvirt_client_fail(connection, "cannot find the VM", error);
    return domain;
}

/* A run folder's name is a letter, a dash and the VM's id. */
static int list_folder(void *context, const char *run_folder, const char *name)
{
    struct backend_listing *listing = context;
    AUTO_FREE char *folder = path_join(run_folder, name);
    AUTO_FREE char *domain = vm_folder_domain(folder);
    const char *dash = strchr(name, '-');
    if (!dash || !*domain)
        return 0;
    text_list_add_format(&listing->names, BACKEND_VM_PREFIX "%s", dash + 1);
    AUTO_CLOSE int hypervisor = vm_folder_watch(folder, PART_HYPERVISOR);
    if (hypervisor >= 0)
        text_list_add_format(&listing->running, BACKEND_VM_PREFIX "%s", dash + 1);
    return 0;
}

static int list(const char *run_folder, struct backend_listing *listing, const struct task *task,
                struct error *error)
{
    (void)task, (void)error;
    return file_each(run_folder, list_folder, listing);
}

static int create(const struct backend_spec *spec, bool exists, const struct task *task,
                  struct error *error)
{
    (void)exists, (void)task;
    return file_make_folders(spec->vm.run_folder, 0700, error);
}

/* A builder VM may have written the base, so -u keeps qemu-img from opening it. */
static int make_system_disk(const struct backend_boot *boot, const struct task *task,
                            struct error *error)
{
    const char *base = boot->system_backing->items[0];
    struct qcow2_header header;
    if (qcow2_read_header(base, &header, error) < 0)
        return -1;
    AUTO_FREE char *size = text_format("%ju", (uintmax_t)header.size);
    const struct program overlay = {
        .arguments = PROGRAM_ARGUMENTS("qemu-img", "create", "-q", "-u", "-f", "qcow2", "-F",
                                       "qcow2", "-b", base, boot->system_disk, size),
    };
    return program_run(&overlay, task, error);
}

static int size_disk(const struct libvirt_client *connection, virDomainPtr domain, uint64_t bytes,
                     struct error *error)
{
    if (virDomainBlockResize(domain, "vdb", bytes, VIR_DOMAIN_BLOCK_RESIZE_BYTES) < 0)
        return libvirt_client_fail(connection, "cannot size the data disk", error);
    return 0;
}

static int run_domain(const struct libvirt_client *connection, const struct backend_spec *spec,
                      const char *name, const struct task *task, struct error *error)
{
    AUTO_FREE char *run = path_parent(spec->vm.run_folder);
    AUTO_FREE char *emulator = service_emulator(run);
    AUTO_FREE char *xml = domain_xml(spec, name, emulator);
    AUTO_RAM_LOADER struct ram_loader *loader = ram_loader_begin(spec);
    AUTO_DOMAIN virDomainPtr domain =
        virDomainCreateXML(libvirt_client_handle(connection), xml, VIR_DOMAIN_START_PAUSED);
    if (!domain) {
        libvirt_client_fail(connection, "cannot start the VM", error);
        return security_module_explain(task, error);
    }
    task_report(task, TASK_TRACE, "host: starting QEMU");
    if (loader && ram_loader_finish(loader, task, error) < 0)
        return -1;
    if (loader && warm_load(connection, domain, spec, task, error) < 0)
        return -1;
    if (virDomainResume(domain) < 0)
        return libvirt_client_fail(connection, "cannot run the VM", error);
    task_report(task, TASK_TRACE, "host: letting the VM run");
    /* This also tells a restored guest that the disk is not the one it was saved with. */
    return size_disk(connection, domain, spec->boot->data_bytes, error);
}

static int start(const struct backend_spec *spec, struct backend_started *started,
                 const struct task *task, struct error *error)
{
    (void)started;
    AUTO_LIBVIRT_CLIENT struct libvirt_client *connection = connect_for(&spec->vm, task, error);
    if (!connection)
        return -1;
    task_report(task, TASK_TRACE, "host: connecting to libvirt");
    AUTO_FREE char *name = text_format("yard-%s", digest_random(8).text);
    if (vm_folder_prepare(spec->vm.run_folder, name, error) < 0)
        return -1;
    if (make_system_disk(spec->boot, task, error) < 0)
        return -1;
    if (confine_hypervisor(spec, name, error) < 0)
        return -1;
    task_report(task, TASK_TRACE, "host: making the system disk");
    if (run_domain(connection, spec, name, task, error) == 0)
        return 0;
    /* A daemon can be stuck and still take connections. The next start then gets a new one. */
    AUTO_FREE char *run = path_parent(spec->vm.run_folder);
    if (error->code == ERROR_DEADLINE)
        service_kill(run);
    return -1;
}

static int stop(const struct backend_vm *vm, const struct task *task, struct error *error)
{
    (void)task;
    if (!file_exists(vm->run_folder))
        return 0;
    AUTO_FREE char *run = path_parent(vm->run_folder);
    service_sweep_logs(run);
    return vm_folder_clear(vm->run_folder, error);
}

/* The device is plugged in late because a VM that has one cannot be saved. */
static int offer_shares(const struct backend_spec *spec, const struct task *task,
                        struct error *error)
{
    AUTO_FREE char *socket = path_join(spec->vm.run_folder, "vm/shares.sock");
    if (file_server_start(spec, socket, task, error) < 0)
        return -1;
    task_report(task, TASK_TRACE, "host: starting the file server");
    AUTO_LIBVIRT_CLIENT struct libvirt_client *connection = connect_for(&spec->vm, task, error);
    AUTO_DOMAIN virDomainPtr domain = find_domain(connection, &spec->vm, error);
    if (!domain)
        return -1;
    AUTO_FREE char *xml = domain_xml_shares(socket);
    if (virDomainAttachDeviceFlags(domain, xml, VIR_DOMAIN_AFFECT_LIVE) == 0)
        return 0;
    AUTO_FREE char *said = file_server_complaints(spec->vm.run_folder);
    libvirt_client_fail(connection, "cannot share the folders", error);
    program_quote(error, said);
    return security_module_explain(task, error);
}

static int save(const struct backend_spec *spec, const char *template, const struct task *task,
                struct error *error)
{
    AUTO_LIBVIRT_CLIENT struct libvirt_client *connection = connect_for(&spec->vm, task, error);
    AUTO_DOMAIN virDomainPtr domain = find_domain(connection, &spec->vm, error);
    return domain ? warm_save(connection, domain, spec, template, task, error) : -1;
}

static int grow_disk(const struct backend_vm *vm, uint64_t bytes, const struct task *task,
                     struct error *error)
{
    AUTO_LIBVIRT_CLIENT struct libvirt_client *connection = connect_for(vm, task, error);
    AUTO_DOMAIN virDomainPtr domain = find_domain(connection, vm, error);
    return domain ? size_disk(connection, domain, bytes, error) : -1;
}

static int switch_disk(const struct backend_vm *vm, const char *overlay, const struct task *task,
                       struct error *error)
{
    const unsigned flags =
        VIR_DOMAIN_SNAPSHOT_CREATE_DISK_ONLY | VIR_DOMAIN_SNAPSHOT_CREATE_REUSE_EXT |
        VIR_DOMAIN_SNAPSHOT_CREATE_NO_METADATA | VIR_DOMAIN_SNAPSHOT_CREATE_ATOMIC;
    AUTO_LIBVIRT_CLIENT struct libvirt_client *connection = connect_for(vm, task, error);
    AUTO_DOMAIN virDomainPtr domain = find_domain(connection, vm, error);
    if (!domain)
        return -1;
    AUTO_FREE char *xml = domain_xml_overlay(overlay);
    virDomainSnapshotPtr snapshot = virDomainSnapshotCreateXML(domain, xml, flags);
    if (!snapshot)
        return libvirt_client_fail(connection, "cannot switch the data disk", error);
    virDomainSnapshotFree(snapshot);
    return 0;
}

static int open_channel(const struct backend_vm *vm, enum channel_port port)
{
    AUTO_FREE char *socket = vm_folder_channel_socket(vm->run_folder, port);
    return io_connect(socket, IO_NONBLOCKING);
}

static int open_console(const struct backend_vm *vm)
{
    AUTO_FREE char *socket = vm_folder_console_socket(vm->run_folder);
    return io_connect(socket, IO_NONBLOCKING);
}

static int watch(const struct backend_vm *vm, enum vm_part part)
{
    return vm_folder_watch(vm->run_folder, part);
}

static char *complaints(const struct backend_vm *vm)
{
    AUTO_FREE char *name = vm_folder_domain(vm->run_folder);
    AUTO_FREE char *run = path_parent(vm->run_folder);
    AUTO_FREE char *log = service_domain_log(run, name);
    AUTO_FREE char *hypervisor = file_tail(log, 300);
    AUTO_FREE char *server = file_server_complaints(vm->run_folder);
    return text_trim(text_format("%s\n%s", hypervisor, server));
}

static void inspect(const struct backend_vm *vm, struct backend_view *view, const struct task *task)
{
    process_view_fill(vm, view, task);
    file_server_notices(vm->run_folder, &view->notices);
}

static void stop_helpers(const char *run_folder, const struct task *task)
{
    (void)task;
    service_stop(run_folder);
}

static const struct backend_image image = {.probe = accelerator_probe};
static const struct backend_channel channel = {.open = open_channel, .open_console = open_console};
static const struct backend_events events = {.watch = watch, .complaints = complaints};
static const struct backend_shares shares = {.offer = offer_shares};
static const struct backend_memory memory = {.save = save};
static const struct backend_disks disks = {.grow = grow_disk, .switch_to = switch_disk};

const struct backend libvirt_backend = {
    .name = "libvirt",
    .tool = "libvirt",
    .capabilities = CAPABILITY_CONCURRENT | CAPABILITY_READONLY_SHARES |
                    CAPABILITY_GUARDED_FOLDERS | CAPABILITY_SHARE_FILTER | CAPABILITY_GUEST_ROOT,
    .list = list,
    .create = create,
    .start = start,
    .stop = stop,
    .remove = stop,
    .examine = examine_host,
    .inspect = inspect,
    .measure = process_view_measure,
    .stop_helpers = stop_helpers,
    .image = &image,
    .channel = &channel,
    .events = &events,
    .shares = &shares,
    .memory = &memory,
    .disks = &disks,
};
