#include "guest/system/engine.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/loop/loop.h"
#include "common/os/file.h"
#include "common/os/io.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "guest/command.h"
#include "guest/system/reclaim.h"

/* As in podman.service. */
#define GATE "/run/yard/engine-gate"
#define SERVICE_CGROUP                                                                             \
    "/sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/app.slice/podman.service"
#define USER_SETTINGS GUEST_HOME "/.config/containers/"

#define LEASE_TIME "/proc/sys/fs/lease-break-time"
#define USUAL_LEASE_TIME "45"

enum {
    LOOK_MS = 10,
    COMMAND_LINE_LIMIT = 4096
};

static int gate = -1;

int engine_park(const json_t *request, json_t *result, struct error *error)
{
    (void)request, (void)result;
    signal(SIGIO, SIG_IGN);
    if (file_write(GATE, "{}", 0644, error) < 0)
        return -1;
    /* podman insists on a home of its own, even an empty one. */
    if (chown(GUEST_HOME, GUEST_UID, GUEST_UID) < 0)
        return error_errno(error, "cannot prepare to hold podman");
    /* The kernel would let podman through after that time, with or without its disk. */
    if (file_write(LEASE_TIME, "0", 0, error) < 0)
        return -1;
    reclaim_memory();
    gate = open(GATE, O_RDONLY | O_CLOEXEC);
    static const char ping[] = "GET /_ping HTTP/1.0\r\n\r\n";
    if (fcntl(gate, F_SETLEASE, F_WRLCK) < 0)
        return error_errno(error, "cannot hold podman");
    AUTO_CLOSE int trigger = io_connect(GUEST_ENGINE_SOCKET, IO_BLOCKING);
    if (trigger < 0 || io_write(trigger, ping, sizeof(ping) - 1) < 0)
        return error_errno(error, "cannot hold podman");
    /* One that answers has not come to the gate, and has seen that the disk is missing. */
    while (fcntl(gate, F_GETLEASE) == F_WRLCK)
        if (task_wait(NULL, trigger, POLLIN, LOOK_MS, error) != 0)
            return error_fail(error, "podman did not wait for its storage");
    return 0;
}

bool engine_has_user_settings(void)
{
    return file_exists(USER_SETTINGS "containers.conf") ||
           file_exists(USER_SETTINGS "containers.conf.d") ||
           file_exists(USER_SETTINGS "storage.conf") ||
           file_exists(USER_SETTINGS "storage.conf.d") ||
           file_exists(USER_SETTINGS "storage.rootless.conf.d");
}

/* The service's group also holds its helpers, some of them with a root folder of their own. */
static bool is_service(const char *pid)
{
    static const char arguments[] = "system\0service";
    AUTO_FREE char *path = text_format("/proc/%s/cmdline", pid);
    AUTO_BUFFER struct buffer line = {0};
    struct error gone;
    if (file_read(path, COMMAND_LINE_LIMIT, &line, &gone) < 0 || !line.length)
        return false;
    return memmem(line.data, line.length, arguments, sizeof(arguments)) != NULL;
}

void engine_list_processes(struct text_list *pids)
{
    AUTO_FREE char *members = file_text(SERVICE_CGROUP "/cgroup.procs");
    char *rest = NULL;
    for (char *pid = strtok_r(members, "\n", &rest); pid; pid = strtok_r(NULL, "\n", &rest))
        if (is_service(pid))
            text_list_add(pids, pid);
}

int engine_release(const json_t *request, json_t *result, struct error *error)
{
    (void)result;
    const bool stale = json_flag(request, "reconfigured") || engine_has_user_settings();
    if (gate >= 0 && stale && file_write(SERVICE_CGROUP "/cgroup.kill", "1", 0, error) < 0)
        return -1;
    memory_close_at(&gate);
    return file_write(LEASE_TIME, USUAL_LEASE_TIME, 0, error);
}

static void run_resumption(void *context)
{
    (void)context;
    struct command command = COMMAND_EMPTY;
    text_list_add(&command.arguments, GUEST_SCRIPTS "/resume-containers");
    text_list_add(&command.arguments, "--background");
    struct error error;
    if (command_start(&command, 0, &error) < 0)
        log_line("yard-agent: cannot start the containers again: %s", error.message);
    else
        command_reap(&command);
    command_free(&command);
}

int engine_resume_containers(const json_t *request, json_t *result, struct error *error)
{
    (void)request, (void)result, (void)error;
    loop_job(run_resumption, NULL, NULL);
    return 0;
}
