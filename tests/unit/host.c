/* What yard makes of hosts that the tests cannot have. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/libvirt/kvm_device.h"
#include "common/os/patience.h"
#include "common/os/system.h"
#include "daemon/boot/isolation.h"
#include "tests/unit/suites.h"

static const struct {
    struct kvm_device device;
    const char *advised, *not_advised;
} devices[] = {
    {{.udev = true}, "in the firmware", "modprobe"},
    {{.wsl = true}, "nestedVirtualization=true", "modprobe"},
    {{.module = "kvm_amd", .udev = true}, "sudo modprobe kvm_amd", "usermod"},
    {{.module = "kvm_intel", .wsl = true}, "command = modprobe kvm_intel && chgrp kvm", "nested"},
    {{.exists = true, .module = "kvm_amd", .wsl = true},
     "chmod 660 /dev/kvm` under [boot]",
     "udev"},
    {{.exists = true}, "sudo chown $USER /dev/kvm", "usermod"},
    {{.exists = true, .udev = true}, "/etc/udev/rules.d", "chown"},
    {{.exists = true, .group_may_use = true, .group = "virt"}, "usermod -aG virt", "udev"},
    {{.exists = true, .group_may_use = true, .user_is_member = true}, "log in again", "usermod"},
    {{.exists = true, .cgroup_refuses = true}, "--device /dev/kvm", "usermod"},
};

START_TEST(advice_on_kvm_fits_the_cause)
{
    const struct kvm_problem problem = kvm_device_judge(&devices[_i].device);
    assert_has(problem.fix, devices[_i].advised);
    ck_assert_ptr_null(strstr(problem.fix, devices[_i].not_advised));
    ck_assert_uint_lt(strlen(problem.fix), sizeof(problem.fix) - 1);
}

static const struct {
    const char *architecture, *process, *signature;
    bool by_hardware;
} guests[] = {
    {"x86_64", "kvm", "KVMKVMKVM", true},  {"x86_64", "kvm", "TCGTCGTCGTCG", false},
    {"x86_64", "tcg", "KVMKVMKVM", false}, {"aarch64", "kvm", "", true},
    {"aarch64", "tcg", "KVM", false},
};

START_TEST(the_tier_is_vm_only_under_kvm)
{
    ck_assert_int_eq(isolation_is_by_hardware(host_architecture_named(guests[_i].architecture),
                                              guests[_i].process, guests[_i].signature),
                     guests[_i].by_hardware);
}

/* How much of its patience a wait loses when `passed` milliseconds have gone by. */
static int64_t cost_of(int worker, int passed)
{
    struct patience patience = patience_begin(worker, 100 * passed);
    patience.counted_until -= passed;
    ck_assert(!patience_is_over(&patience));
    return 100 * passed - patience.left;
}

START_TEST(time_counts_little_while_a_process_works_and_in_full_once_it_is_stopped)
{
    const int hour = 3600000;
    const pid_t child = fork();
    if (child == 0)
        for (;;)
            continue;
    AUTO_CLOSE int worker = system_process_handle(child);
    while (!system_process_is_working(worker))
        continue;
    const int64_t working = cost_of(worker, hour);
    kill(child, SIGSTOP);
    waitpid(child, NULL, WUNTRACED);
    const int64_t stopped = cost_of(worker, hour);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    ck_assert_int_ge(working, hour / PATIENCE_STRETCH);
    ck_assert_int_lt(working, hour / 2);
    ck_assert_int_ge(stopped, hour);
    ck_assert_int_ge(cost_of(PATIENCE_NO_WORKER, hour), hour);
}

TEST_GROUP(host)
{
    ADD_TABLE(tests, advice_on_kvm_fits_the_cause, devices);
    ADD_TABLE(tests, the_tier_is_vm_only_under_kvm, guests);
    tcase_add_test(tests, time_counts_little_while_a_process_works_and_in_full_once_it_is_stopped);
}
