#include "share/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

/* clang-format off */
static const int calls[] = {
    /* Files. The C library uses the calls without "at" where a CPU has them. */
    SCMP_SYS(openat), SCMP_SYS(openat2), SCMP_SYS(close), SCMP_SYS(getdents64), SCMP_SYS(lseek),
    SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(pwritev2),
    SCMP_SYS(copy_file_range), SCMP_SYS(fallocate), SCMP_SYS(ftruncate), SCMP_SYS(fsync),
    SCMP_SYS(fdatasync), SCMP_SYS(statx), SCMP_SYS(newfstatat), SCMP_SYS(fstat), SCMP_SYS(stat),
    SCMP_SYS(lstat), SCMP_SYS(fstatfs), SCMP_SYS(readlink), SCMP_SYS(readlinkat),
    SCMP_SYS(mkdirat), SCMP_SYS(mknodat), SCMP_SYS(symlinkat), SCMP_SYS(linkat), SCMP_SYS(unlinkat),
    SCMP_SYS(renameat), SCMP_SYS(renameat2), SCMP_SYS(fchmodat), SCMP_SYS(fchownat),
    SCMP_SYS(utimensat), SCMP_SYS(setfsuid), SCMP_SYS(setfsgid), SCMP_SYS(geteuid),
    SCMP_SYS(getegid), SCMP_SYS(getuid),
    SCMP_SYS(inotify_init1), SCMP_SYS(inotify_add_watch), SCMP_SYS(inotify_rm_watch),
    /* The hypervisor and the agent. */
    SCMP_SYS(accept4), SCMP_SYS(recvmsg), SCMP_SYS(recvfrom), SCMP_SYS(sendto), SCMP_SYS(poll),
    SCMP_SYS(ppoll), SCMP_SYS(eventfd2), SCMP_SYS(memfd_create),
    /* Itself. */
    SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise), SCMP_SYS(futex),
    SCMP_SYS(clock_gettime), SCMP_SYS(getrandom), SCMP_SYS(getpid), SCMP_SYS(gettid),
    SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn), SCMP_SYS(restart_syscall),
    SCMP_SYS(exit_group),
};
/* clang-format on */

static int allow_if(scmp_filter_ctx filter, int call, unsigned argument, uint32_t mask,
                    uint32_t value)
{
    const struct scmp_arg_cmp condition = SCMP_CMP64(argument, SCMP_CMP_MASKED_EQ, mask, value);
    return seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, call, 1, &condition);
}

static int add_rules(scmp_filter_ctx filter)
{
    /* Not F_SETOWN, with which a descriptor would signal another process. */
    static const uint32_t commands[] = {F_GETFD, F_SETFD, F_GETFL, F_SETFL};
    int failure = allow_if(filter, SCMP_SYS(mmap), 2, PROT_EXEC, 0);
    /* For abort(). */
    if (!failure)
        failure = allow_if(filter, SCMP_SYS(tgkill), 0, UINT32_MAX, (uint32_t)getpid());
    for (size_t i = 0; i < COUNT_OF(commands) && !failure; i++)
        failure = allow_if(filter, SCMP_SYS(fcntl), 1, UINT32_MAX, commands[i]);
    for (size_t i = 0; i < COUNT_OF(calls) && !failure; i++)
        failure = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    return failure;
}

int confinement_of_server(struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int failure = filter ? add_rules(filter) : -ENOMEM;
    if (!failure)
        failure = seccomp_load(filter);
    seccomp_release(filter);
    errno = -failure;
    return failure ? error_errno(error, "the kernel took no seccomp filter") : 0;
}
