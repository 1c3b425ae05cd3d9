#include "guest/command.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/os/host.h"
#include "common/os/io.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/protocol/channel.h"
#include "common/protocol/session.h"
#include "common/text.h"
#include "guest/authority/authority.h"

bool command_any_runs(void)
{
    return host_figure(COMMAND_CGROUP "/cgroup.events", "populated") != 0;
}

void command_add_argument(struct command *command, const char *text, size_t length)
{
    text_list_add_format(&command->arguments, "%.*s", (int)length, text);
}

void command_add_variable(struct command *command, const char *text, size_t length)
{
    text_list_add_format(&command->variables, "%.*s", (int)length, text);
}

void command_set_folder(struct command *command, const char *text, size_t length)
{
    free(command->folder);
    command->folder = text_slice(text, length);
}

void command_resize(struct command *command, uint32_t size)
{
    const struct winsize window = {.ws_row = (uint16_t)(size >> 16), .ws_col = (uint16_t)size};
    command->size = size;
    ioctl(command->output, TIOCSWINSZ, &window);
}

static void set_environment(const struct command *command, bool root)
{
    clearenv();
    setenv("HOME", root ? "/root" : GUEST_HOME, 1);
    setenv("USER", root ? "root" : GUEST_USER, 1);
    setenv("LOGNAME", root ? "root" : GUEST_USER, 1);
    setenv("SHELL", "/bin/bash", 1);
    setenv("LANG", "C.UTF-8", 1);
    setenv("PATH",
           root ? "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
                : GUEST_HOME "/.local/bin:/usr/local/bin:/usr/bin:/usr/sbin",
           1);
    if (!root) {
        setenv("XDG_RUNTIME_DIR", GUEST_RUNTIME, 1);
        setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=" GUEST_RUNTIME "/bus", 1);
    }
    for (size_t i = 0; i < command->variables.count; i++)
        putenv(command->variables.items[i]);

    /* The host's locale may not be installed here, and every program would complain. */
    static const char *const locales[] = {"LANG", "LC_ALL", "LC_CTYPE"};
    for (size_t i = 0; i < COUNT_OF(locales); i++) {
        const char *value = getenv(locales[i]);
        if (value && strchr(value, '_') && !file_exists("/usr/lib/locale/locale-archive"))
            setenv(locales[i], "C.UTF-8", 1);
    }
}

static _Noreturn void give_up(const char *what, int status)
{
    dprintf(STDERR_FILENO, "yard: %s: %s\n", what, strerror(errno));
    _exit(status);
}

static _Noreturn void execute(char **arguments, size_t count)
{
    if (count == 0) {
        execl("/bin/bash", "-bash", NULL);
        give_up("/bin/bash", 127);
    }
    execvp(arguments[0], arguments);
    if (errno != ENOENT || strchr(arguments[0], '/'))
        give_up(arguments[0], errno == ENOENT ? 127 : 126);
    /* A login shell is slow to start, so the profile's PATH is tried only now. */
    const char **login = memory_resize(NULL, count + 5, sizeof(char *));
    memcpy(login, (const char *[]){"bash", "-lc", "exec \"$@\"", "yard"}, 4 * sizeof(char *));
    memcpy(login + 4, arguments, (count + 1) * sizeof(char *));
    execv("/bin/bash", (char **)login);
    give_up(arguments[0], 127);
}

/* The agent is built against glibc or musl, and both keep malloc usable after fork. */
static _Noreturn void become(const struct command *command, uint32_t flags, const int standard[3])
{
    struct error ignored;
    const bool root = flags & SESSION_AS_ROOT;
    process_reset_signals();
    setsid();
    for (int i = 0; i < 3; i++) {
        dup2(standard[i], i);
        /* So that /dev/stdout can be opened. */
        if (!root && fchown(i, GUEST_UID, GUEST_UID) < 0)
            give_up("cannot hand over the standard streams", 125);
    }
    closefrom(3);
    if (flags & SESSION_TERMINAL)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    mkdir(COMMAND_CGROUP, 0755);
    file_write(COMMAND_CGROUP "/cgroup.procs", "0", 0, &ignored);
    file_write("/proc/self/oom_score_adj", "200", 0, &ignored);
    if (!root && (setgroups(0, NULL) < 0 || setgid(GUEST_UID) < 0 || setuid(GUEST_UID) < 0))
        give_up("cannot become the user", 125);
    set_environment(command, root);
    const char *folder = command->folder ? command->folder : "/";
    if (chdir(folder) < 0)
        give_up(folder, 125);
    setenv("PWD", folder, 1);
    execute(command->arguments.items, command->arguments.count);
}

static int open_terminal(struct command *command, int standard[3])
{
    command->output = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (command->output < 0 || unlockpt(command->output) < 0)
        return -1;
    command->input = fcntl(command->output, F_DUPFD_CLOEXEC, 0);
    command_resize(command, command->size);
    for (int i = 0; i < 3; i++)
        if ((standard[i] = ioctl(command->output, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
            return -1;
    struct termios modes;
    tcgetattr(standard[0], &modes);
    modes.c_iflag |= IUTF8;
    return tcsetattr(standard[0], TCSANOW, &modes);
}

static int open_pipes(struct command *command, int standard[3])
{
    int *const ours[] = {&command->input, &command->output, &command->errors};
    for (int i = 0; i < 3; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -1;
        standard[i] = ends[i != STDIN_FILENO];
        *ours[i] = ends[i == STDIN_FILENO];
    }
    return 0;
}

int command_start(struct command *command, uint32_t flags, struct error *error)
{
    authority_add_variables(command->folder ? command->folder : "/", &command->variables);
    int standard[3] = {-1, -1, -1};
    const int opened = (flags & SESSION_TERMINAL ? open_terminal : open_pipes)(command, standard);
    const pid_t child = opened < 0 ? -1 : fork();
    if (child == 0)
        become(command, flags, standard);
    for (int i = 0; i < 3; i++)
        memory_close_at(&standard[i]);
    if (child < 0)
        return error_errno(error, "cannot start the command");
    command->pid = child;
    command->handle = system_process_handle(child);
    io_set_blocking(command->input, false);
    io_set_blocking(command->output, false);
    io_set_blocking(command->errors, false);
    return 0;
}

void command_signal(const struct command *command, int number)
{
    /* Just after the fork it has no group of its own yet. */
    if (command->pid > 0 && kill(-command->pid, number) < 0)
        kill(command->pid, number);
}

int command_reap(struct command *command)
{
    const int status = process_reap(command->pid);
    command->pid = 0;
    return status;
}

void command_free(struct command *command)
{
    command_signal(command, SIGHUP);
    memory_close_at(&command->input);
    memory_close_at(&command->output);
    memory_close_at(&command->errors);
    memory_close_at(&command->handle);
    if (command->pid > 0)
        command_reap(command);
    text_list_free(&command->arguments);
    text_list_free(&command->variables);
    free(command->folder);
}
