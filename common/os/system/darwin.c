#include "common/os/system.h"

#include <errno.h>
#include <libproc.h>
#include <limits.h>
#include <mach-o/dyld.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/event.h>
#include <sys/param.h>
#include <sys/proc.h>
#include <sys/socket.h>
#include <sys/sysctl.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/text.h"

unsigned system_cpus(void)
{
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

uint64_t system_memory(void)
{
    uint64_t bytes = 0;
    sysctlbyname("hw.memsize", &bytes, &(size_t){sizeof(bytes)}, NULL, 0);
    return bytes;
}

char *system_boot_id(void)
{
    char text[64] = "";
    sysctlbyname("kern.bootsessionuuid", text, &(size_t){sizeof(text) - 1}, NULL, 0);
    return text_copy(text);
}

char *system_own_program(void)
{
    char path[PATH_MAX];
    char *real =
        _NSGetExecutablePath(path, &(uint32_t){sizeof(path)}) == 0 ? realpath(path, NULL) : NULL;
    return real ? real : text_copy("");
}

void system_forgo_locked_memory(void)
{
}

void system_tune_allocator(void)
{
}

/* A queue whose one event is never collected, so that it stays readable. */
static int queue_for(uintptr_t subject, int16_t filter, uint32_t notes)
{
    AUTO_CLOSE int queue = kqueue();
    const struct kevent change = {
        .ident = subject, .filter = filter, .flags = EV_ADD, .fflags = notes};
    if (queue < 0 || kevent(queue, &change, 1, NULL, 0, NULL) < 0)
        return -1;
    return memory_take_fd(&queue);
}

int system_process_handle(pid_t pid)
{
    return queue_for((uintptr_t)pid, EVFILT_PROC, NOTE_EXIT);
}

void system_process_signal(int handle, pid_t pid, int number)
{
    (void)handle;
    kill(pid, number);
}

uint64_t system_process_start(pid_t pid)
{
    struct proc_bsdinfo facts;
    if (proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &facts, sizeof(facts)) != sizeof(facts))
        return 0;
    return facts.pbi_start_tvsec * 1000000 + facts.pbi_start_tvusec;
}

/* Only a VM with yard's agent is waited for by its process, and there is none here. */
bool system_process_is_working(int handle)
{
    (void)handle;
    return false;
}

bool system_process_is_suspended(pid_t pid)
{
    struct proc_bsdinfo facts;
    if (proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &facts, sizeof(facts)) != sizeof(facts))
        return false;
    return facts.pbi_status == SSTOP;
}

uint64_t system_process_memory(pid_t pid)
{
    struct proc_taskinfo facts = {0};
    proc_pidinfo(pid, PROC_PIDTASKINFO, 0, &facts, sizeof(facts));
    return facts.pti_resident_size;
}

void system_end_with_parent(void)
{
}

void system_close_from(int fd)
{
    for (const int limit = MIN(getdtablesize(), OPEN_MAX); fd < limit; fd++)
        close(fd);
}

int system_event_new(void)
{
    return queue_for(0, EVFILT_USER, 0);
}

void system_event_raise(int fd)
{
    kevent(fd, &(struct kevent){.filter = EVFILT_USER, .fflags = NOTE_TRIGGER}, 1, NULL, 0, NULL);
}

static int close_on_exec(int fd)
{
    if (fd >= 0)
        fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
}

static int close_both_on_exec(const int ends[2])
{
    close_on_exec(ends[0]);
    close_on_exec(ends[1]);
    return 0;
}

int system_pipe(int ends[2])
{
    return pipe(ends) < 0 ? -1 : close_both_on_exec(ends);
}

int system_socket(int family, int type)
{
    return close_on_exec(socket(family, type, 0));
}

int system_socket_pair(int ends[2])
{
    return socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0 ? -1 : close_both_on_exec(ends);
}

int system_accept(int listening)
{
    const int fd = close_on_exec(accept(listening, NULL, NULL));
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_NONBLOCK);
    return fd;
}

void system_keep_alive(int fd, int quiet_seconds)
{
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPALIVE, &quiet_seconds, sizeof(quiet_seconds));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &quiet_seconds, sizeof(quiet_seconds));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
}

int system_peer(int fd, uid_t *uid, pid_t *pid)
{
    gid_t group;
    if (getpeereid(fd, uid, &group) < 0)
        return -1;
    return getsockopt(fd, SOL_LOCAL, LOCAL_PEERPID, pid, &(socklen_t){sizeof(*pid)});
}

int system_open_beneath(int folder, const char *relative, int flags)
{
    AUTO_FREE char *framed = text_format("/%s/", relative);
    if (relative[0] == '/' || strstr(framed, "/../")) {
        errno = EXDEV;
        return -1;
    }
    return openat(folder, relative, flags | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW_ANY, 0666);
}

int system_rename_to_free(int from_folder, const char *from, int to_folder, const char *to)
{
    return renameatx_np(from_folder, from, to_folder, to, RENAME_EXCL);
}

int system_exchange(int folder, const char *name, int other_folder, const char *other)
{
    return renameatx_np(folder, name, other_folder, other, RENAME_SWAP);
}

int system_sync_file_system(int fd)
{
    sync();
    return fcntl(fd, F_FULLFSYNC);
}

bool system_has_writer(int fd)
{
    (void)fd;
    return false;
}

char *system_path_of(int fd)
{
    char path[MAXPATHLEN] = "";
    fcntl(fd, F_GETPATH, path);
    return text_copy(path);
}

struct timespec system_modified(const struct stat *facts)
{
    return facts->st_mtimespec;
}

static int unavailable(void)
{
    errno = ENOSYS;
    return -1;
}

size_t system_ask_resolver(const char *name, int type, uint8_t *reply, size_t room)
{
    (void)name, (void)type, (void)reply, (void)room;
    return 0;
}

int system_changes_open(void)
{
    return unavailable();
}

uint64_t system_changes_limit(void)
{
    return 0;
}

int system_changes_watch(int fd, const char *folder)
{
    (void)fd, (void)folder;
    return unavailable();
}

bool system_changes_read(int fd, system_change_handler *handler, void *context)
{
    (void)fd, (void)handler, (void)context;
    return false;
}

ssize_t system_copy_part(int from, int to, size_t most)
{
    (void)from, (void)to, (void)most;
    return unavailable();
}
