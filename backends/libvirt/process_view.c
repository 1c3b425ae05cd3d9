#include "backends/libvirt/process_view.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "backends/libvirt/jail/spec.h"
#include "backends/libvirt/vm_folder.h"
#include "common/os/file.h"
#include "common/os/path.h"
#include "common/os/process.h"
#include "common/text.h"
#include "common/units.h"

static char *proc_folder(const char *folder, enum vm_part part)
{
    pid_t pid;
    AUTO_FREE char *record = vm_folder_part_file(folder, part, "pid");
    AUTO_CLOSE int handle = process_open(record, &pid);
    return handle < 0 ? NULL : text_format("/proc/%d", pid);
}

int process_view_open_ram(const char *folder, int access)
{
    AUTO_FREE char *proc = proc_folder(folder, PART_HYPERVISOR);
    if (!proc) {
        errno = ESRCH;
        return -1;
    }
    AUTO_FREE char *path = text_format("%s/fd/%d", proc, SPEC_RAM_FD);
    return open(path, access | O_CLOEXEC);
}

static bool differs_from_own(const char *proc, const char *entry)
{
    struct stat theirs, ours;
    AUTO_FREE char *their_path = path_join(proc, entry);
    AUTO_FREE char *our_path = path_join("/proc/self", entry);
    if (stat(their_path, &theirs) < 0 || stat(our_path, &ours) < 0)
        return false;
    return theirs.st_ino != ours.st_ino || theirs.st_dev != ours.st_dev;
}

static void list_confinement(const char *proc, struct text_list *list)
{
    AUTO_FREE char *status = path_join(proc, "status");
    if (host_figure(status, "Seccomp:") == 2)
        text_list_add(list, "seccomp");
    if (differs_from_own(proc, "ns/net"))
        text_list_add(list, "no-network");
    if (differs_from_own(proc, "root"))
        text_list_add(list, "own-files");
    if (differs_from_own(proc, "ns/user"))
        text_list_add(list, "user-namespace");
}

static int is_virtual_cpu(void *context, const char *folder, const char *name)
{
    (void)context;
    char target[64] = "";
    AUTO_FREE char *path = path_join(folder, name);
    return readlink(path, target, sizeof(target) - 1) > 0 &&
           text_starts(target, "anon_inode:kvm-vcpu");
}

static enum accelerator accelerator_of(const char *proc)
{
    AUTO_FREE char *descriptors = path_join(proc, "fd");
    return file_each(descriptors, is_virtual_cpu, NULL) == 1 ? ACCELERATOR_KVM : ACCELERATOR_TCG;
}

static uint64_t cpu_microseconds(pid_t pid)
{
    clockid_t clock;
    struct timespec spent;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &spent) < 0)
        return 0;
    return (uint64_t)spent.tv_sec * 1000000 + (uint64_t)spent.tv_nsec / 1000;
}

void process_view_measure(const struct backend_vm *vm, struct backend_usage *usage,
                          const struct task *task)
{
    (void)task;
    struct stat ram;
    AUTO_CLOSE int ram_fd = process_view_open_ram(vm->run_folder, O_RDONLY);
    if (ram_fd >= 0 && fstat(ram_fd, &ram) == 0)
        usage->memory = (uint64_t)ram.st_blocks * 512;
    usage->knows_cpu = true;
    for (enum vm_part part = 0; part < PART_COUNT; part++) {
        pid_t pid;
        AUTO_FREE char *record = vm_folder_part_file(vm->run_folder, part, "pid");
        AUTO_CLOSE int handle = process_open(record, &pid);
        if (handle < 0)
            continue;
        AUTO_FREE char *status = text_format("/proc/%d/status", pid);
        usage->memory += host_figure(status, "RssAnon:") * KIB;
        usage->cpu_microseconds += cpu_microseconds(pid);
    }
}

void process_view_fill(const struct backend_vm *vm, struct backend_view *view,
                       const struct task *task)
{
    struct backend_usage usage = {0};
    process_view_measure(vm, &usage, task);
    view->memory = usage.memory;
    view->confined = true;
    for (enum vm_part part = 0; part < PART_COUNT; part++) {
        AUTO_FREE char *proc = proc_folder(vm->run_folder, part);
        if (!proc)
            continue;
        view->part_runs[part] = true;
        list_confinement(proc, &view->confinement[part]);
        if (part == PART_HYPERVISOR)
            text_store(view->accelerator, sizeof(view->accelerator),
                       accelerator_names[accelerator_of(proc)]);
    }
}
