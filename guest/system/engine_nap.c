#include "guest/system/engine_nap.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "common/units.h"
#include "guest/system/engine.h"

#define AUTO_SERVICE __attribute__((cleanup(close_service)))

enum {
    QUIET_SECONDS = 2,
    SIGNAL_LOOK_MS = 6000,
    STOP_ATTEMPTS = 500,
    STOP_ATTEMPT_US = 2000,
    /* What Go's runtime writes, to an eventfd, each time that it wakes itself. */
    WAKE_UP_BYTES = 8,
};

/* podman's process, as one look has found it. */
struct service {
    pid_t pid;
    int handle;
    int listener; /* a copy of its listening socket */
    bool has_client;
};

static atomic_bool napping;
/* A service that is to end as soon as it is idle, or 0. */
static _Atomic pid_t outdated;

static void close_service(struct service *service)
{
    memory_close_at(&service->handle);
    memory_close_at(&service->listener);
}

static bool is_engine_socket(int fd)
{
    struct sockaddr_un address = {0};
    socklen_t length = sizeof(address) - 1;
    return getsockname(fd, (struct sockaddr *)&address, &length) == 0 &&
           address.sun_family == AF_UNIX && text_equal(address.sun_path, GUEST_ENGINE_SOCKET);
}

static int look_at_descriptor(void *context, const char *folder, const char *number)
{
    struct service *service = context;
    AUTO_FREE char *path = text_format("%s/%s", folder, number);
    char target[sizeof("socket:")] = "";
    if (readlink(path, target, sizeof(target) - 1) < 0 || !text_equal(target, "socket:"))
        return 0;
    AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_getfd, service->handle, strtol(number, NULL, 10), 0);
    if (fd < 0 || !is_engine_socket(fd))
        return 0;
    int listens = 0;
    socklen_t length = sizeof(listens);
    getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &length);
    if (!listens)
        service->has_client = true;
    else if (service->listener < 0)
        service->listener = memory_take_fd(&fd);
    return 0;
}

/* Other runs of podman, such as those that clean up after a container, would wait for it. */
static bool holds_file_lock(pid_t pid)
{
    AUTO_BUFFER struct buffer locks = {0};
    AUTO_FREE char *owner = text_format(" %d ", pid);
    struct error error;
    return file_read("/proc/locks", MIB, &locks, &error) < 0 || strstr(buffer_text(&locks), owner);
}

/* podman keeps a connection until its work on the request is done, even if the client has left. */
static bool is_idle(struct service *service)
{
    AUTO_FREE char *folder = text_format("/proc/%d/fd", service->pid);
    file_each(folder, look_at_descriptor, service);
    struct pollfd waiting = {service->listener, POLLIN, 0};
    if (service->listener < 0 || service->has_client || poll(&waiting, 1, 0) != 0)
        return false;
    return !holds_file_lock(service->pid);
}

/* It stays the same for as long as podman writes no answer, event or record. */
static uint64_t work_done(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/io", pid);
    return host_figure(path, "wchar:") - WAKE_UP_BYTES * host_figure(path, "syscw:");
}

static int is_running_thread(void *context, const char *folder, const char *thread)
{
    (void)context, (void)folder;
    return !system_process_is_suspended((pid_t)strtol(thread, NULL, 10));
}

static bool await_stop(pid_t pid)
{
    AUTO_FREE char *threads = text_format("/proc/%d/task", pid);
    for (int i = 0; i < STOP_ATTEMPTS; i++) {
        if (!file_each(threads, is_running_thread, NULL))
            return true;
        usleep(STOP_ATTEMPT_US);
    }
    return false;
}

static bool has_waiting_signal(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", pid);
    AUTO_FREE char *status = file_text(path);
    return !strstr(status, "ShdPnd:\t0000000000000000");
}

/* It looks again after the stop, since podman may have taken a client just before. */
static void nap(struct service *service)
{
    system_process_signal(service->handle, service->pid, SIGSTOP);
    if (await_stop(service->pid) && is_idle(service)) {
        struct pollfd reasons[] = {{service->listener, POLLIN, 0}, {service->handle, POLLIN, 0}};
        napping = true;
        while (poll(reasons, COUNT_OF(reasons), SIGNAL_LOOK_MS) == 0)
            if (has_waiting_signal(service->pid))
                break;
        napping = false;
    }
    system_process_signal(service->handle, service->pid, SIGCONT);
}

/* Its socket starts another for the next client. */
static void end_if_idle(pid_t pid)
{
    AUTO_SERVICE struct service service = {pid, system_process_handle(pid), -1, false};
    if (!is_idle(&service))
        return;
    system_process_signal(service.handle, pid, SIGSTOP);
    const bool ends = await_stop(pid) && is_idle(&service);
    system_process_signal(service.handle, pid, ends ? SIGKILL : SIGCONT);
}

/* Of two processes, the first only waits for the second, which is the later one in the list. */
static pid_t find_service(void)
{
    AUTO_TEXT_LIST struct text_list pids = {0};
    engine_list_processes(&pids);
    return pids.count ? (pid_t)strtol(pids.items[pids.count - 1], NULL, 10) : 0;
}

static void watch_service(void *context)
{
    (void)context;
    for (uint64_t work_before = 0;;) {
        sleep(QUIET_SECONDS);
        const pid_t pid = find_service();
        if (!pid)
            continue;
        if (pid == outdated) {
            end_if_idle(pid);
            continue;
        }
        const uint64_t work = work_done(pid);
        AUTO_SERVICE struct service service = {pid, system_process_handle(pid), -1, false};
        if (work == work_before && is_idle(&service))
            nap(&service);
        work_before = work;
    }
}

void engine_nap_start(void)
{
    /* An agent that has crashed may have left it stopped. */
    const pid_t pid = find_service();
    if (pid)
        kill(pid, SIGCONT);
    loop_job(watch_service, NULL, NULL);
}

void engine_nap_renew(void)
{
    const pid_t pid = find_service();
    outdated = pid;
    if (pid)
        end_if_idle(pid);
}

bool engine_nap_is_on(void)
{
    return napping;
}
