/* Why /dev/kvm does not open, and the command that fits that cause. */
#pragma once

#include <stdbool.h>

/* Both are empty if there is none. */
struct kvm_problem {
    char detail[160], fix[400];
};

struct kvm_device {
    bool opens, exists;
    bool group_may_use;  /* a group other than root's may read and write it */
    bool user_is_member; /* of that group, by the system's records */
    bool cgroup_refuses; /* although the permissions allow it */
    char group[64];
    const char *module; /* the one for this CPU; NULL if the CPU offers no virtualisation */
    bool wsl, udev;
};

/* Blocks. */
struct kvm_device kvm_device_look(void);
/* Pure. */
struct kvm_problem kvm_device_judge(const struct kvm_device *device);
/* For a device that opens and still runs no guest. Pure. */
struct kvm_problem kvm_device_judge_broken(const struct kvm_device *device);
