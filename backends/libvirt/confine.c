#include "backends/libvirt/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/warm.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/os/subordinate.h"
#include "common/text.h"
#include "common/units.h"

enum {
    NOBODY = 65534,
    /* Root may map any ids. These are far from those that systems hand out. */
    ROOT_SUBORDINATE_START = 1900000000,
};

static const char *const part_names[] = {
    [MACHINE_HYPERVISOR] = "hypervisor", [MACHINE_FILE_SERVER] = "file_server"};

char *confine_file(const char *folder, enum machine_part part, const char *extension)
{
    return text_format("%s/%s.%s", folder, part_names[part], extension);
}

static void add_ids(json_t *spec, uint32_t inside, uint32_t uid, uint32_t gid, uint32_t count)
{
    json_array_append_new(json_at(spec, "ids"), spec_id_range(inside, uid, gid, count));
}

static void add_mount(json_t *spec, const char *path, bool writable)
{
    json_array_append_new(json_at(spec, "mounts"),
                          json_pack("{ss sb}", "path", path, "writable", writable));
}

static json_t *new_spec(const char *folder, enum machine_part part)
{
    AUTO_FREE char *record = confine_file(folder, part, "pid");
    return json_pack("{ss sb s[] s[]}", "record", record, "isolate", true, "ids", "mounts");
}

static int write_spec(const char *path, const json_t *spec, struct error *error)
{
    AUTO_FREE char *text = json_dumps(spec, JSON_INDENT(2));
    return text ? file_write(path, text, 0600, error)
                : error_fail(error, "a path is not valid UTF-8");
}

int confine_hypervisor(const struct machine *machine, struct error *error)
{
    json_auto_t *spec = new_spec(machine->folder, MACHINE_HYPERVISOR);
    AUTO_FREE char *sockets = path_join(machine->folder, "vm");
    AUTO_FREE char *ram = machine->template ? path_join(machine->template, WARM_RAM_FILE) : NULL;
    json_object_set_new(spec, "ram",
                        json_pack("{sI ss*}", "bytes", (json_int_t)machine->memory, "from", ram));
    add_mount(spec, sockets, true);
    add_mount(spec, machine->system_disk, true);
    add_mount(spec, machine->data_folder ? machine->data_folder : machine->data_disk, true);
    if (machine->kernel) {
        add_mount(spec, machine->kernel, false);
        add_mount(spec, machine->initrd, false);
    }
    for (size_t i = 0; i < json_array_size(machine->backing); i++)
        add_mount(spec, json_text_item(machine->backing, i), false);
    if (machine->accelerator == ACCELERATOR_KVM)
        add_mount(spec, "/dev/kvm", true);
    AUTO_FREE char *path = confine_file(machine->folder, MACHINE_HYPERVISOR, "json");
    return write_spec(path, spec, error);
}

/*
 * The guest's user is the host's, and its containers' ids fall on the host's subordinate range
 * just as under rootless podman there. Guest root takes the last id of that range.
 */
int confine_file_server(const struct machine *machine, const struct task *task, struct error *error)
{
    json_auto_t *spec = new_spec(machine->folder, MACHINE_FILE_SERVER);
    struct stat owner = {.st_uid = geteuid(), .st_gid = getegid()};
    struct subordinate_ids ids = {ROOT_SUBORDINATE_START, ROOT_SUBORDINATE_START,
                                  GUEST_SUBORDINATE_COUNT + 1};
    /* Root acts for whoever owns the checkout, as is common in CI. */
    if (geteuid() == 0 && stat(machine->project, &owner) < 0)
        return error_errno(error, "cannot share %s", machine->project);
    add_ids(spec, GUEST_UID, owner.st_uid, owner.st_gid, 1);
    if (subordinate_find(&ids) || geteuid() == 0) {
        const uint32_t count = MIN(ids.count - 1, GUEST_SUBORDINATE_COUNT);
        add_ids(spec, GUEST_SUBORDINATE_START, ids.uid, ids.gid, count);
        add_ids(spec, 0, ids.uid + count, ids.gid + count, 1);
    } else {
        json_object_set_new(spec, "one_owner", json_true());
        task_report(task, TASK_NOTICE,
                    "this user has no subordinate ids, so every shared file belongs to the user "
                    "and chown does nothing");
    }
    json_object_set_new(spec, "shares", json_deep_copy(machine->shares));
    AUTO_FREE char *path = confine_file(machine->folder, MACHINE_FILE_SERVER, "json");
    return write_spec(path, spec, error);
}

/* As root, libvirt's daemon would take itself for the system's. */
int confine_service(const char *spec_path, const char *record, struct error *error)
{
    json_auto_t *spec = json_pack("{ss s[] sb sb}", "record", record, "ids", "few_files", true,
                                  "keep_profile", true);
    if (geteuid() == 0)
        add_ids(spec, NOBODY, 0, getegid(), 1);
    return write_spec(spec_path, spec, error);
}

int confine_watch(const char *folder, enum machine_part part)
{
    AUTO_FREE char *record = confine_file(folder, part, "pid");
    return process_open(record, NULL);
}

static char *proc_folder(const char *folder, enum machine_part part)
{
    pid_t pid;
    AUTO_FREE char *record = confine_file(folder, part, "pid");
    AUTO_CLOSE int handle = process_open(record, &pid);
    return handle < 0 ? NULL : text_format("/proc/%d", pid);
}

int confine_open_ram(const char *folder)
{
    AUTO_FREE char *proc = proc_folder(folder, MACHINE_HYPERVISOR);
    AUTO_FREE char *path = proc ? text_format("%s/fd/%d", proc, SPEC_RAM_FD) : NULL;
    errno = ESRCH;
    return path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static bool differs_from_own(const char *proc, const char *entry)
{
    struct stat theirs, ours;
    AUTO_FREE char *their_path = path_join(proc, entry);
    AUTO_FREE char *our_path = path_join("/proc/self", entry);
    return stat(their_path, &theirs) == 0 && stat(our_path, &ours) == 0 &&
           (theirs.st_ino != ours.st_ino || theirs.st_dev != ours.st_dev);
}

static json_t *confinement(const char *proc)
{
    AUTO_FREE char *status = path_join(proc, "status");
    json_t *list = json_array();
    if (host_figure(status, "Seccomp:") == 2)
        json_array_append_new(list, json_string("seccomp"));
    if (differs_from_own(proc, "ns/net"))
        json_array_append_new(list, json_string("no-network"));
    if (differs_from_own(proc, "root"))
        json_array_append_new(list, json_string("own-files"));
    if (differs_from_own(proc, "ns/user"))
        json_array_append_new(list, json_string("user-namespace"));
    return list;
}

static int is_virtual_cpu(void *context, const char *folder, const char *name)
{
    (void)context;
    char target[64] = "";
    AUTO_FREE char *path = path_join(folder, name);
    return readlink(path, target, sizeof(target) - 1) > 0 &&
           text_starts(target, "anon_inode:kvm-vcpu");
}

json_t *confine_inspect(const char *folder)
{
    json_t *facts = json_pack("{s{}}", "confinement");
    struct stat ram = {0};
    AUTO_CLOSE int ram_fd = confine_open_ram(folder);
    fstat(ram_fd, &ram);
    uint64_t memory = (uint64_t)ram.st_blocks * 512;
    for (enum machine_part part = 0; part < MACHINE_PART_COUNT; part++) {
        AUTO_FREE char *proc = proc_folder(folder, part);
        if (!proc)
            continue;
        AUTO_FREE char *status = path_join(proc, "status");
        AUTO_FREE char *descriptors = path_join(proc, "fd");
        memory += host_figure(status, "RssAnon:") * KIB;
        json_object_set_new(json_at(facts, "confinement"), part_names[part], confinement(proc));
        if (part == MACHINE_HYPERVISOR) {
            const bool kvm = file_each(descriptors, is_virtual_cpu, NULL) == 1;
            json_object_set_new(
                facts, "accelerator",
                json_string(accelerator_name(kvm ? ACCELERATOR_KVM : ACCELERATOR_TCG)));
        }
    }
    json_object_set_new(facts, "memory", json_integer((json_int_t)memory));
    return facts;
}
