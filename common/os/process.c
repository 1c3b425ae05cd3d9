#include "common/os/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/system.h"
#include "common/text.h"

static char *identity(pid_t pid)
{
    const uint64_t start = system_process_start(pid);
    AUTO_FREE char *boot = system_boot_id();
    return start ? text_format("%d %ju %s", pid, (uintmax_t)start, boot) : NULL;
}

int process_record_self(const char *path, struct error *error)
{
    AUTO_FREE char *self = identity(getpid());
    return self ? file_write(path, self, 0600, error) : error_fail(error, "/proc is not mounted");
}

bool process_has_ended(int handle)
{
    return handle < 0 || poll(&(struct pollfd){handle, POLLIN, 0}, 1, 0) > 0;
}

int process_open(const char *path, pid_t *pid)
{
    AUTO_FREE char *recorded = file_text(path);
    const pid_t found = (pid_t)strtol(recorded, NULL, 10);
    /* The handle comes first: if the identity still matches afterwards, it is the right one. */
    AUTO_CLOSE int handle = found > 0 ? system_process_handle(found) : -1;
    AUTO_FREE char *current = identity(found);
    if (process_has_ended(handle) || !text_equal(current, recorded))
        return -1;
    if (pid)
        *pid = found;
    return memory_take_fd(&handle);
}

static bool ends_on(int handle, pid_t pid, int number, int timeout_ms)
{
    struct error ignored;
    system_process_signal(handle, pid, number);
    return task_wait(NULL, handle, POLLIN, timeout_ms, &ignored) > 0;
}

int process_end(const char *path, int grace_ms, struct error *error)
{
    pid_t pid;
    errno = 0;
    AUTO_CLOSE int handle = process_open(path, &pid);
    /* Not being able to look is no sign that it has ended. */
    if (handle < 0 && (errno == EMFILE || errno == ENFILE))
        return error_errno(error, "cannot end the process in %s", path);
    if (handle >= 0 && !ends_on(handle, pid, SIGTERM, grace_ms) &&
        !ends_on(handle, pid, SIGKILL, 30000))
        return error_fail(error, "process %d does not end, even when killed", pid);
    unlink(path);
    return 0;
}

int process_reap(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void process_reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

uint64_t process_raise_file_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur;
}
