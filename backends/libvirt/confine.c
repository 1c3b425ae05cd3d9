#include "backends/libvirt/confine.h"

#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/vm_folder.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/subordinate.h"
#include "common/text.h"

enum {
    NOBODY = 65534,
    /* Root may map any ids. These are far from those that systems hand out. */
    ROOT_SUBORDINATE_START = 1900000000,
};

static void add_ids(json_t *spec, uint32_t inside, uint32_t uid, uint32_t gid, uint32_t count)
{
    json_array_append_new(json_at(spec, "ids"), spec_id_range(inside, uid, gid, count));
}

static json_t *add_mount(json_t *spec, const char *path, bool writable)
{
    json_t *mount = json_pack("{ss sb}", "path", path, "writable", writable);
    json_array_append_new(json_at(spec, "mounts"), mount);
    return mount;
}

static json_t *new_spec(const char *folder, enum vm_part part)
{
    AUTO_FREE char *record = vm_folder_part_file(folder, part, "pid");
    return json_pack("{ss sb s[] s[]}", "record", record, "isolate", true, "ids", "mounts");
}

static int write_spec(const char *path, const json_t *spec, struct error *error)
{
    AUTO_FREE char *text = json_dumps(spec, JSON_INDENT(2));
    return text ? file_write(path, text, 0600, error)
                : error_fail(error, "a path is not valid UTF-8");
}

static void add_disks(json_t *spec, const struct backend_boot *boot)
{
    add_mount(spec, boot->system_disk, true);
    add_mount(spec, boot->data_folder ? boot->data_folder : boot->data_disk, true);
    for (size_t i = 0; i < boot->system_backing->count; i++)
        add_mount(spec, boot->system_backing->items[i], false);
    for (size_t i = 0; boot->data_backing && i < boot->data_backing->count; i++) {
        const char *path = boot->data_backing->items[i];
        if (boot->data_folder && path_below(boot->data_folder, path))
            continue;
        /* It lies in a folder that another VM's QEMU can write. */
        json_t *mount = add_mount(spec, path, false);
        json_object_set_new(mount, "plain_file", json_true());
    }
}

int confine_hypervisor(const struct backend_spec *vm, const char *domain, struct error *error)
{
    const struct backend_boot *boot = vm->boot;
    json_auto_t *spec = new_spec(vm->vm.run_folder, PART_HYPERVISOR);
    AUTO_FREE char *sockets = path_join(vm->vm.run_folder, "vm");
    json_object_set_new(spec, "domain", json_string(domain));
    json_object_set_new(spec, "ram", json_pack("{sI}", "bytes", (json_int_t)vm->plan->memory));
    add_mount(spec, sockets, true);
    add_disks(spec, boot);
    if (boot->kernel) {
        add_mount(spec, boot->kernel, false);
        add_mount(spec, boot->initrd, false);
    }
    if (boot->accelerator == ACCELERATOR_KVM)
        add_mount(spec, "/dev/kvm", true);
    AUTO_FREE char *path = vm_folder_part_file(vm->vm.run_folder, PART_HYPERVISOR, "json");
    return write_spec(path, spec, error);
}

/*
 * The guest's user is the host's, and its containers' ids fall on the host's subordinate range
 * just as under rootless podman there. Guest root takes the last id of that range.
 */
int confine_file_server(const struct backend_spec *vm, const struct task *task, struct error *error)
{
    json_auto_t *spec = new_spec(vm->vm.run_folder, PART_FILE_SERVER);
    struct stat owner = {.st_uid = geteuid(), .st_gid = getegid()};
    struct subordinate_ids ids = {ROOT_SUBORDINATE_START, ROOT_SUBORDINATE_START,
                                  GUEST_SUBORDINATE_COUNT + 1};
    /* Root acts for whoever owns the checkout, as is common in CI. */
    if (geteuid() == 0 && stat(plan_host_folder(vm->plan), &owner) < 0)
        return error_errno(error, "cannot share %s", vm->plan->project.path);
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
    json_object_set_new(spec, "shares", share_list_to_json(&vm->plan->shares));
    AUTO_FREE char *path = vm_folder_part_file(vm->vm.run_folder, PART_FILE_SERVER, "json");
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
