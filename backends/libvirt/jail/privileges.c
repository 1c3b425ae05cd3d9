#include "backends/libvirt/jail/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Never CAP_SYS_ADMIN, with which the read-only mounts could be undone. */
static const unsigned file_capabilities[] = {
    CAP_CHOWN, CAP_DAC_OVERRIDE, CAP_FOWNER, CAP_FSETID, CAP_SETGID, CAP_SETUID, CAP_SYS_CHROOT,
};

/* The process is not root in its namespace, so exec drops all that is not ambient. */
static int keep_file_capabilities(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    for (size_t i = 0; i < COUNT_OF(file_capabilities); i++) {
        sets[0].inheritable |= 1U << file_capabilities[i];
        if (syscall(SYS_capset, &header, sets) < 0)
            return error_errno(error, "cannot keep a capability");
        if (prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, file_capabilities[i], 0, 0) < 0)
            return error_errno(error, "cannot keep a capability");
    }
    return 0;
}

/* With one id mapped, giving a file to another of the guest's users would fail. */
static int pretend_ownership(struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    /* An errno of 0 has the kernel skip the call and report success. */
    int result =
        filter ? seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(fchownat), 0) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result < 0 ? error_errno(error, "cannot install a seccomp filter") : 0;
}

/* Keeps signals from the user's other processes. Kernels before 6.12 cannot, and go without. */
static void scope_signals(void)
{
    enum {
        SCOPE_SIGNAL = 1 << 1
    };
    const uint64_t ruleset[] = {0, 0, SCOPE_SIGNAL};
    AUTO_CLOSE int fd = (int)syscall(SYS_landlock_create_ruleset, ruleset, sizeof(ruleset), 0);
    if (fd >= 0)
        syscall(SYS_landlock_restrict_self, fd, 0);
}

int privileges_limit(const json_t *spec, struct error *error)
{
    if (json_at(spec, "shares") && keep_file_capabilities(error) < 0)
        return -1;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot give up privileges");
    scope_signals();
    return json_flag(spec, "one_owner") ? pretend_ownership(error) : 0;
}
