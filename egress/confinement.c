/*
 * The filter's allow list has no call that takes a path, and no way to make a UNIX socket. That
 * leaves nothing for Landlock or a mount namespace to take away, so neither is used, and the
 * process needs no user namespace, which Ubuntu restricts. Only the image cache opens files, and
 * Landlock keeps that to its folder.
 */
#include "egress/confinement.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <seccomp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/os/process.h"
#include "common/units.h"

/* clang-format off */
static const int common_calls[] = {
    /* Descriptors that it has. */
    SCMP_SYS(read), SCMP_SYS(write), SCMP_SYS(writev), SCMP_SYS(close),
    SCMP_SYS(shutdown), SCMP_SYS(sendto), SCMP_SYS(recvfrom), SCMP_SYS(recvmsg),
    SCMP_SYS(getsockopt), SCMP_SYS(getsockname), SCMP_SYS(getpeername),
    /* The loop. */
    SCMP_SYS(epoll_create1), SCMP_SYS(epoll_ctl), SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait),
    SCMP_SYS(poll), SCMP_SYS(ppoll), SCMP_SYS(eventfd2), SCMP_SYS(pipe2),
    /* Memory. */
    SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap), SCMP_SYS(madvise),
    /* Itself, and the time. */
    SCMP_SYS(exit), SCMP_SYS(exit_group), SCMP_SYS(futex), SCMP_SYS(sched_yield),
    SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigprocmask), SCMP_SYS(rt_sigreturn),
    SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall),
    SCMP_SYS(getpid), SCMP_SYS(gettid), SCMP_SYS(getuid), SCMP_SYS(geteuid), SCMP_SYS(getgid),
    SCMP_SYS(getegid), SCMP_SYS(getrandom), SCMP_SYS(uname),
    SCMP_SYS(clock_gettime), SCMP_SYS(clock_getres), SCMP_SYS(gettimeofday),
    SCMP_SYS(clock_nanosleep), SCMP_SYS(nanosleep),
};

static const int resolver_calls[] = {
    /* The name services' modules and their files. */
    SCMP_SYS(mmap), SCMP_SYS(mprotect), SCMP_SYS(pread64), SCMP_SYS(lseek), SCMP_SYS(getdents64),
    SCMP_SYS(fstat), SCMP_SYS(stat), SCMP_SYS(lstat), SCMP_SYS(newfstatat), SCMP_SYS(statx),
    SCMP_SYS(fstatfs), SCMP_SYS(statfs), SCMP_SYS(access), SCMP_SYS(faccessat),
    SCMP_SYS(faccessat2), SCMP_SYS(readlink), SCMP_SYS(readlinkat),
    /* Their servers, and the host's interfaces. */
    SCMP_SYS(bind), SCMP_SYS(setsockopt), SCMP_SYS(sendmsg), SCMP_SYS(sendmmsg), SCMP_SYS(readv),
    SCMP_SYS(pselect6), SCMP_SYS(select), SCMP_SYS(epoll_pwait2), SCMP_SYS(timerfd_create),
    SCMP_SYS(timerfd_settime),
    /* Threads. */
    SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(sched_getaffinity), SCMP_SYS(sysinfo),
};

static const int cache_calls[] = {
    /* Its folder. */
    SCMP_SYS(openat), SCMP_SYS(renameat), SCMP_SYS(renameat2), SCMP_SYS(unlinkat), SCMP_SYS(flock),
    SCMP_SYS(pread64), SCMP_SYS(getdents64), SCMP_SYS(fstat), SCMP_SYS(newfstatat),
    SCMP_SYS(fstatfs),
    /* The sockets that it hands to the filtering process. */
    SCMP_SYS(sendmsg),
    /* Threads. */
    SCMP_SYS(set_robust_list), SCMP_SYS(rseq), SCMP_SYS(sched_getaffinity), SCMP_SYS(sysinfo),
};
/* clang-format on */

/* An allow list in the making. It remembers its first failure, as a negative errno. */
struct rules {
    scmp_filter_ctx filter;
    int failure;
};

static void add(struct rules *rules, uint32_t action, int call, unsigned count,
                const struct scmp_arg_cmp *conditions)
{
    if (!rules->failure)
        rules->failure = seccomp_rule_add_array(rules->filter, action, call, count, conditions);
}

static void allow_all(struct rules *rules, const int *calls, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add(rules, SCMP_ACT_ALLOW, calls[i], 0, NULL);
}

/* The condition that the bits of `mask` in an argument are `value`. */
static struct scmp_arg_cmp bits(unsigned argument, uint32_t mask, uint32_t value)
{
    return SCMP_CMP64(argument, SCMP_CMP_MASKED_EQ, mask, value);
}

/* The kernel reads only the low half of an `int`. */
static struct scmp_arg_cmp equal(unsigned argument, int value)
{
    return bits(argument, UINT32_MAX, (uint32_t)value);
}

static void allow_if(struct rules *rules, int call, struct scmp_arg_cmp condition)
{
    add(rules, SCMP_ACT_ALLOW, call, 1, &condition);
}

static void allow_socket(struct rules *rules, int family, int type, int protocol)
{
    const uint32_t without_flags = ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK);
    const struct scmp_arg_cmp conditions[] = {
        equal(0, family), bits(1, without_flags, (uint32_t)type), equal(2, protocol)};
    add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socket), COUNT_OF(conditions), conditions);
}

static void allow_network(struct rules *rules)
{
    add(rules, SCMP_ACT_ALLOW, SCMP_SYS(connect), 0, NULL);
    static const int families[] = {AF_INET, AF_INET6};
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        allow_socket(rules, families[i], SOCK_STREAM, 0);
        allow_socket(rules, families[i], SOCK_STREAM, IPPROTO_TCP);
        allow_socket(rules, families[i], SOCK_DGRAM, 0);
        allow_socket(rules, families[i], SOCK_DGRAM, IPPROTO_UDP);
    }
}

static void allow_threads(struct rules *rules)
{
    /* seccomp cannot see clone3's flags. Told that there is no such call, glibc uses clone. */
    add(rules, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0, NULL);
    allow_if(rules, SCMP_SYS(clone), bits(0, CLONE_THREAD, CLONE_THREAD));
}

static void allow_memory_without_code(struct rules *rules)
{
    allow_if(rules, SCMP_SYS(mmap), bits(2, PROT_EXEC, 0));
    allow_if(rules, SCMP_SYS(mprotect), bits(2, PROT_EXEC, 0));
}

static void allow_common(struct rules *rules)
{
    allow_all(rules, common_calls, COUNT_OF(common_calls));
    /* Not F_SETOWN, with which a socket would signal another process. */
    static const int commands[] = {F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        allow_if(rules, SCMP_SYS(fcntl), equal(1, commands[i]));
    allow_if(rules, SCMP_SYS(ioctl), equal(1, FIONBIO));
    /* It may read its limits, and not set them. */
    allow_if(rules, SCMP_SYS(prlimit64), SCMP_CMP64(2, SCMP_CMP_EQ, 0, 0));
    /* For abort(). */
    allow_if(rules, SCMP_SYS(tgkill), equal(0, getpid()));
}

static void allow_filter(struct rules *rules)
{
    allow_network(rules);
    allow_memory_without_code(rules);
    static const int options[][2] = {
        {SOL_SOCKET, SO_LINGER},      {SOL_SOCKET, SO_KEEPALIVE}, {IPPROTO_TCP, TCP_KEEPIDLE},
        {IPPROTO_TCP, TCP_KEEPINTVL}, {IPPROTO_TCP, TCP_NODELAY},
    };
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const struct scmp_arg_cmp conditions[] = {equal(1, options[i][0]), equal(2, options[i][1])};
        add(rules, SCMP_ACT_ALLOW, SCMP_SYS(setsockopt), COUNT_OF(conditions), conditions);
    }
}

static void allow_resolver(struct rules *rules)
{
    allow_all(rules, resolver_calls, COUNT_OF(resolver_calls));
    allow_if(rules, SCMP_SYS(openat), bits(2, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY));
    allow_socket(rules, AF_UNIX, SOCK_STREAM, 0);
    allow_socket(rules, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    /* The second turns an interface's name into its number, for a link-local name server. */
    allow_if(rules, SCMP_SYS(ioctl), equal(1, FIONREAD));
    allow_if(rules, SCMP_SYS(ioctl), equal(1, SIOCGIFINDEX));
    allow_socket(rules, AF_UNIX, SOCK_DGRAM, 0);
    allow_network(rules);
    allow_threads(rules);
}

static void allow_cache(struct rules *rules)
{
    allow_all(rules, cache_calls, COUNT_OF(cache_calls));
    allow_memory_without_code(rules);
    allow_threads(rules);
    /* A pair of datagram sockets could send to any local service. */
    const uint32_t without_flags = ~(uint32_t)(SOCK_CLOEXEC | SOCK_NONBLOCK);
    const struct scmp_arg_cmp pair[] = {equal(0, AF_UNIX), bits(1, without_flags, SOCK_STREAM)};
    add(rules, SCMP_ACT_ALLOW, SCMP_SYS(socketpair), COUNT_OF(pair), pair);
    /* Debian 12's libcurl connects even a socket that is connected. This keeps it content. */
    add(rules, SCMP_ACT_ERRNO(EINPROGRESS), SCMP_SYS(connect), 0, NULL);
    /* Landlock does not guard a file's times, so they are set only through a descriptor. */
    allow_if(rules, SCMP_SYS(utimensat), SCMP_CMP64(1, SCMP_CMP_EQ, 0, 0));
}

static int restrict_calls(enum confinement_role role, struct error *error)
{
    struct rules rules = {.filter = seccomp_init(SCMP_ACT_ERRNO(EPERM))};
    if (!rules.filter)
        return error_fail(error, "libseccomp cannot make a filter");
    /* A sanitizer may have started a thread already. */
    rules.failure = seccomp_attr_set(rules.filter, SCMP_FLTATR_CTL_TSYNC, 1);
    allow_common(&rules);
    if (role == CONFINEMENT_FILTER)
        allow_filter(&rules);
    else if (role == CONFINEMENT_CACHE)
        allow_cache(&rules);
    else
        allow_resolver(&rules);
    const int failure = rules.failure ? rules.failure : seccomp_load(rules.filter);
    seccomp_release(rules.filter);
    if (failure)
        return error_fail(error, "the kernel took no seccomp filter: %s", strerror(-failure));
    return 0;
}

static int set_limits(enum confinement_role role, struct error *error)
{
    const struct {
        unsigned resource;
        rlim_t most;
    } limits[] = {
        {RLIMIT_CORE, 0},
        {RLIMIT_FSIZE, role == CONFINEMENT_CACHE ? RLIM_INFINITY : 0},
        {RLIMIT_MEMLOCK, 0},
        /* Each connection may be trying several of its addresses. */
        {RLIMIT_NOFILE, 65536},
#ifndef SANITIZED
        /* More than all streams hold when every window and buffer is full. */
        {RLIMIT_DATA, 4 * GIB},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct rlimit limit = {0};
        getrlimit(limits[i].resource, &limit);
        limit.rlim_max = MIN(limit.rlim_max, limits[i].most);
        limit.rlim_cur = limit.rlim_max;
        if (setrlimit(limits[i].resource, &limit) < 0)
            return error_errno(error, "cannot limit its resources");
    }
    return 0;
}

/* It has capabilities only if root runs yard. */
static int drop_privileges(struct error *error)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capset, &header, none) < 0)
        return error_errno(error, "cannot give up its capabilities");
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot give up privileges");
    if (prctl(PR_SET_DUMPABLE, 0) < 0)
        return error_errno(error, "cannot close its memory to other processes");
    return 0;
}

/* If yardd is gone already, the first read of its socket ends the process. */
static int leave_parent(struct error *error)
{
    process_reset_signals();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (setsid() < 0)
        return error_errno(error, "cannot leave yardd's session");
    if (chdir("/") < 0)
        return error_errno(error, "cannot leave yardd's folder");
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        return error_errno(error, "cannot arrange to end with yardd");
    return 0;
}

int confinement_enter(enum confinement_role role, int first_closed, struct error *error)
{
    closefrom(first_closed);
    if (drop_privileges(error) < 0)
        return -1;
    if (leave_parent(error) < 0)
        return -1;
    if (set_limits(role, error) < 0)
        return -1;
    return restrict_calls(role, error);
}

/* The rights of Landlock's first version cover all the calls that the cache's filter allows. */
static int restrict_files(int folder, struct error *error)
{
    const struct landlock_ruleset_attr handled = {.handled_access_fs =
                                                      (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    const struct landlock_path_beneath_attr granted = {
        .allowed_access = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                          LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_MAKE_REG |
                          LANDLOCK_ACCESS_FS_REMOVE_FILE,
        .parent_fd = folder};
    AUTO_CLOSE int ruleset =
        (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
    if (ruleset < 0)
        return error_errno(error, "this kernel has no Landlock");
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &granted, 0) < 0)
        return error_errno(error, "Landlock takes no rule for its folder");
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return error_errno(error, "cannot give up privileges");
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return error_errno(error, "Landlock cannot keep it to its folder");
    return 0;
}

int confinement_enter_folder(int folder, struct error *error)
{
    if (restrict_files(folder, error) < 0)
        return -1;
    return confinement_enter(CONFINEMENT_CACHE, folder + 1, error);
}
