#include "backends/libvirt/kvm_device.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/advice.h"
#include "common/os/account.h"
#include "common/os/file.h"
#include "common/text.h"

#define DEVICE "/dev/kvm"
#define NEW_LOGIN "log in again, then run `yard daemon stop`"
#define WSL_NESTING                                                                                \
    "put nestedVirtualization=true under [wsl2] in %UserProfile%\\.wslconfig, which needs "        \
    "Windows 11, then run `wsl --shutdown`"
#define OPEN_TO_GROUP "chgrp kvm " DEVICE " && chmod 660 " DEVICE

static const char *find_module(void)
{
    AUTO_FREE char *processors = file_tail("/proc/cpuinfo", 16384);
    if (strstr(processors, " vmx "))
        return "kvm_intel";
    return strstr(processors, " svm ") ? "kvm_amd" : NULL;
}

struct kvm_device kvm_device_look(void)
{
    AUTO_CLOSE int fd = open(DEVICE, O_RDWR | O_CLOEXEC);
    if (fd >= 0)
        return (struct kvm_device){.opens = true, .exists = true, .wsl = advice_is_wsl()};
    const int cause = errno;
    struct kvm_device device = {.exists = cause == EACCES || cause == EPERM,
                                .cgroup_refuses = cause == EPERM,
                                .module = find_module(),
                                .wsl = advice_is_wsl(),
                                .udev = file_exists("/run/udev/control")};
    struct stat facts;
    if (stat(DEVICE, &facts) == 0 && facts.st_gid != 0 && (facts.st_mode & 060) == 060) {
        AUTO_FREE char *name = account_group_name(facts.st_gid);
        text_store(device.group, sizeof(device.group), name);
        device.group_may_use = true;
        device.user_is_member = account_is_member(facts.st_gid);
    }
    return device;
}

PRINTF_LIKE(2, 3)
static struct kvm_problem describe(const char *detail, const char *fix_format, ...)
{
    struct kvm_problem problem;
    text_store(problem.detail, sizeof(problem.detail), detail);
    va_list arguments;
    va_start(arguments, fix_format);
    vsnprintf(problem.fix, sizeof(problem.fix), fix_format, arguments);
    va_end(arguments);
    return problem;
}

/* Without systemd, nothing in WSL2 loads the module or gives the device to a group. */
static struct kvm_problem describe_wsl_boot(const char *detail, const char *module)
{
    return describe(detail,
                    "run `sudo groupadd --force --system kvm && sudo usermod -aG kvm $USER`, put "
                    "`command = modprobe %s && " OPEN_TO_GROUP
                    "` under [boot] in /etc/wsl.conf, then run "
                    "`wsl --shutdown`",
                    module ? module : "kvm");
}

static struct kvm_problem judge_absence(const struct kvm_device *device)
{
    static const char unloaded[] = "there is no " DEVICE ": the kernel's KVM module is not loaded, "
                                   "or a container hides the device";
    if (!device->module)
        return describe("there is no " DEVICE ": the CPU offers no virtualisation", "%s",
                        device->wsl ? WSL_NESTING
                                    : "turn on virtualisation in the firmware, or nested "
                                      "virtualisation if this is a VM");
    if (device->wsl && !device->udev)
        return describe_wsl_boot(unloaded, device->module);
    return describe(unloaded,
                    "run `sudo modprobe %s`; if that fails, turn on virtualisation in the firmware",
                    device->module);
}

static struct kvm_problem judge_refusal(const struct kvm_device *device)
{
    static const char roots[] = "only root may open " DEVICE ", and no group";
    if (device->cgroup_refuses)
        return describe("a cgroup keeps this process from " DEVICE,
                        "if this is a container, start it with `--device " DEVICE "`");
    if (device->user_is_member)
        return describe("this user joined the group of " DEVICE " after yardd's login began",
                        NEW_LOGIN);
    if (device->group_may_use)
        return describe("this user is not in the group that may open " DEVICE,
                        "run `sudo usermod -aG %s $USER`, " NEW_LOGIN, device->group);
    if (device->wsl && !device->udev)
        return describe_wsl_boot(roots, device->module);
    if (!device->udev)
        return describe(roots,
                        "run `sudo chown $USER " DEVICE "`, which lasts until the next boot");
    return describe(roots, "run `echo 'KERNEL==\"kvm\", GROUP=\"kvm\", MODE=\"0660\"' | sudo tee "
                           "/etc/udev/rules.d/99-kvm.rules && sudo udevadm trigger " DEVICE
                           " && sudo usermod -aG kvm $USER`, " NEW_LOGIN);
}

struct kvm_problem kvm_device_judge(const struct kvm_device *device)
{
    if (device->opens)
        return (struct kvm_problem){0};
    return device->exists ? judge_refusal(device) : judge_absence(device);
}

struct kvm_problem kvm_device_judge_broken(const struct kvm_device *device)
{
    return describe(DEVICE " opens, but no guest runs under it", "%s",
                    device->wsl ? WSL_NESTING
                                : "if this is a VM, its host must support nested virtualisation; "
                                  "if VirtualBox or VMware runs here, stop it");
}
