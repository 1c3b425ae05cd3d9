#include "cli/keeper/guard.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/log.h"
#include "common/os/path.h"
#include "common/os/program.h"

/* Reading the file also takes back its news, so that poll waits for the next. */
static bool is_populated(int events)
{
    char text[256] = "";
    return pread(events, text, sizeof(text) - 1, 0) > 0 && strstr(text, "populated 1");
}

static bool run(const char *const *arguments)
{
    struct error error;
    if (program_run(&(struct program){.arguments = arguments}, NULL, &error) == 0)
        return true;
    log_line("%s", error.message);
    return false;
}

static int stop_all(const char *daemon)
{
    AUTO_FREE char *yard = path_absolute(daemon, "../yard");
    log_line("the session or the host is ending, so the VMs stop");
    const bool vms_stopped = run(PROGRAM_ARGUMENTS(yard, "down", "--all"));
    const bool daemon_stopped = run(PROGRAM_ARGUMENTS(yard, "daemon", "stop"));
    return vms_stopped && daemon_stopped ? 0 : 1;
}

int guard_run(const char *daemon, const char *cgroup)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    AUTO_CLOSE int order = signalfd(-1, &signals, SFD_CLOEXEC);
    AUTO_FREE char *path = path_join(cgroup, "cgroup.events");
    AUTO_CLOSE int events = open(path, O_RDONLY | O_CLOEXEC);
    while (is_populated(events)) {
        struct pollfd watched[] = {{order, POLLIN, 0}, {events, POLLPRI, 0}};
        if (poll(watched, COUNT_OF(watched), -1) > 0 && watched[0].revents)
            return stop_all(daemon);
    }
    return 0;
}
