#include "common/os/shell_command.h"

#include <signal.h>
#include <unistd.h>

#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/system.h"

enum {
    ALONE_MS = 60000,
    STATUS_NOT_FOUND = 127,
};

static _Noreturn void become(const char *command, enum shell_company company, int output)
{
    const bool alone = company == SHELL_ALONE;
    const char *script =
        alone ? "exec </dev/null 2>/dev/null; cd; eval \"$1\"" : "exec </dev/null; cd; eval \"$1\"";
    if (alone)
        setsid();
    process_reset_signals();
    dup2(output, STDOUT_FILENO);
    system_close_from(STDERR_FILENO + 1);
    if (chdir("/") == 0)
        execl("/bin/sh", "sh", "-c", script, "sh", command, (char *)NULL);
    _exit(STATUS_NOT_FOUND);
}

int shell_command_read(const char *command, enum shell_company company, size_t limit,
                       struct buffer *output, struct error *error)
{
    int ends[2];
    if (system_pipe(ends) < 0)
        return error_errno(error, "cannot start the command");
    AUTO_CLOSE int reader = ends[0];
    const pid_t child = fork();
    if (child == 0)
        become(command, company, ends[1]);
    memory_close_at(&ends[1]);
    if (child < 0)
        return error_errno(error, "cannot start the command");
    const bool alone = company == SHELL_ALONE;
    const int result =
        io_read_all(reader, limit, output, NULL, alone ? ALONE_MS : TASK_FOREVER, error);
    if (result < 0)
        kill(alone ? -child : child, SIGKILL);
    const int status = process_reap(child);
    if (result < 0)
        return error_wrap(error, "the command's output");
    return status ? error_fail(error, "the command failed with status %d", status) : 0;
}
