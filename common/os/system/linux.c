#include "common/os/system.h"

#include <errno.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <malloc.h>
#include <netinet/tcp.h>
#include <resolv.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/host.h"
#include "common/text.h"
#include "common/units.h"

unsigned system_cpus(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof(usable), &usable) == 0 ? (unsigned)CPU_COUNT(&usable) : 1;
}

uint64_t system_memory(void)
{
    const uint64_t total = host_figure("/proc/meminfo", "MemTotal:") * KIB;
    const uint64_t limit = host_figure("/sys/fs/cgroup/memory.max", "");
    return limit && limit < total ? limit : total;
}

char *system_boot_id(void)
{
    return file_text("/proc/sys/kernel/random/boot_id");
}

char *system_own_program(void)
{
    char path[PATH_MAX] = "";
    return text_copy(readlink("/proc/self/exe", path, sizeof(path) - 1) < 0 ? "" : path);
}

/*
 * From 10.2 on, QEMU uses io_uring if its first ring can be made, and then dies if a later one
 * meets this limit, against which all of a user's processes count. With no first ring, it uses
 * epoll.
 */
void system_forgo_locked_memory(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    limit.rlim_cur = 0;
    setrlimit(RLIMIT_MEMLOCK, &limit);
}

/* Each thread would otherwise keep a heap. */
void system_tune_allocator(void)
{
    mallopt(M_ARENA_MAX, 2);
}

int system_process_handle(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

void system_process_signal(int handle, pid_t pid, int number)
{
    (void)pid;
    syscall(SYS_pidfd_send_signal, handle, number, NULL, 0);
}

uint64_t system_process_start(pid_t pid)
{
    enum {
        FIELDS_FROM_NAME_TO_START = 20
    };
    AUTO_FREE char *path = text_format("/proc/%d/stat", pid);
    AUTO_FREE char *stat = file_text(path);
    const char *field = strrchr(stat, ')');
    for (int i = 0; field && i < FIELDS_FROM_NAME_TO_START; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

static int is_working(void *context, const char *threads, const char *name)
{
    (void)context;
    AUTO_FREE char *path = text_format("%s/%s/stat", threads, name);
    AUTO_FREE char *stat = file_text(path);
    const char *name_end = strrchr(stat, ')');
    return name_end && (text_starts(name_end, ") R") || text_starts(name_end, ") D"));
}

bool system_process_is_working(int handle)
{
    AUTO_FREE char *facts = text_format("/proc/self/fdinfo/%d", handle);
    AUTO_FREE char *threads = text_format("/proc/%ju/task", (uintmax_t)host_figure(facts, "Pid:"));
    return file_each(threads, is_working, NULL) == 1;
}

bool system_process_is_suspended(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/stat", pid);
    AUTO_FREE char *stat = file_text(path);
    const char *name_end = strrchr(stat, ')');
    return name_end && (text_starts(name_end, ") T") || text_starts(name_end, ") t"));
}

uint64_t system_process_memory(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", pid);
    return host_figure(path, "VmRSS:") * KIB;
}

void system_end_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

void system_close_from(int fd)
{
    closefrom(fd);
}

int system_event_new(void)
{
    return eventfd(0, EFD_CLOEXEC);
}

void system_event_raise(int fd)
{
    eventfd_write(fd, 1);
}

int system_pipe(int ends[2])
{
    return pipe2(ends, O_CLOEXEC);
}

int system_socket(int family, int type)
{
    return socket(family, type | SOCK_CLOEXEC, 0);
}

int system_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
}

int system_accept(int listening)
{
    return accept4(listening, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

void system_keep_alive(int fd, int quiet_seconds)
{
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &quiet_seconds, sizeof(quiet_seconds));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &quiet_seconds, sizeof(quiet_seconds));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

int system_peer(int fd, uid_t *uid, pid_t *pid)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0)
        return -1;
    *uid = peer.uid;
    *pid = peer.pid;
    return 0;
}

int system_open_beneath(int folder, const char *relative, int flags)
{
    const struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NONBLOCK)),
        .mode = flags & O_CREAT ? 0666 : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    return (int)syscall(SYS_openat2, folder, relative, &how, sizeof(how));
}

int system_rename_to_free(int from_folder, const char *from, int to_folder, const char *to)
{
    return renameat2(from_folder, from, to_folder, to, RENAME_NOREPLACE);
}

int system_exchange(int folder, const char *name, int other_folder, const char *other)
{
    return renameat2(folder, name, other_folder, other, RENAME_EXCHANGE);
}

int system_sync_file_system(int fd)
{
    return syncfs(fd);
}

/* There a lease is also refused whenever the server has not delegated the file. */
static bool is_on_network(int fd)
{
    struct statfs facts;
    if (fstatfs(fd, &facts) < 0)
        return false;
    const uint32_t type = (uint32_t)facts.f_type;
    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC;
}

/* Such a file gives no lease. Whoever breaks the lease sends a signal, so it is a harmless one. */
bool system_has_writer(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG);
    if (fcntl(fd, F_SETLEASE, F_RDLCK) < 0)
        return errno == EAGAIN && !is_on_network(fd);
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

char *system_path_of(int fd)
{
    return text_format("/proc/self/fd/%d", fd);
}

struct timespec system_modified(const struct stat *facts)
{
    return facts->st_mtim;
}

/*
 * It takes a fresh state each time, so that a VPN's resolver counts as soon as it is set.
 * res_nquery would keep to itself a reply that has an error or no records.
 */
size_t system_ask_resolver(const char *name, int type, uint8_t *reply, size_t room)
{
    struct __res_state resolver = {0};
    uint8_t query[NS_PACKETSZ];
    if (res_ninit(&resolver) < 0)
        return 0;
    int length = res_nmkquery(&resolver, ns_o_query, name, ns_c_in, type, NULL, 0, NULL, query,
                              sizeof(query));
    if (length > 0)
        length = res_nsend(&resolver, query, length, reply, (int)room);
    res_nclose(&resolver);
    return length >= NS_HFIXEDSZ && (size_t)length <= room ? (size_t)length : 0;
}

int system_changes_open(void)
{
    return inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

uint64_t system_changes_limit(void)
{
    return host_figure("/proc/sys/fs/inotify/max_user_watches", "");
}

/* Not IN_MODIFY: the guest raises that itself, and it would come back here for ever. */
int system_changes_watch(int fd, const char *folder)
{
    return inotify_add_watch(fd, folder, IN_CLOSE_WRITE | IN_MOVED_TO | IN_CREATE | IN_ONLYDIR);
}

bool system_changes_read(int fd, system_change_handler *handler, void *context)
{
    char block[16384] __attribute__((aligned(8)));
    const ssize_t count = read(fd, block, sizeof(block));
    for (ssize_t at = 0; at < count;) {
        const struct inotify_event *event = (const struct inotify_event *)(block + at);
        if (event->mask & IN_IGNORED)
            handler(context, event->wd, CHANGE_UNWATCHED, "");
        else if (event->len && (event->mask & (IN_ISDIR | IN_CLOSE_WRITE | IN_MOVED_TO)))
            handler(context, event->wd, event->mask & IN_ISDIR ? CHANGE_FOLDER : CHANGE_FILE,
                    event->name);
        at += (ssize_t)(sizeof(*event) + event->len);
    }
    return count > 0;
}

ssize_t system_copy_part(int from, int to, size_t most)
{
    return copy_file_range(from, NULL, to, NULL, most, 0);
}
