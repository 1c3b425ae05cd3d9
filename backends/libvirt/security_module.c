#include "backends/libvirt/security_module.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#include "backends/libvirt/service.h"
#include "common/escape.h"
#include "common/os/file.h"
#include "common/os/process.h"
#include "common/os/program.h"
#include "common/os/system.h"
#include "common/places.h"
#include "common/text.h"

static bool holds(const char *path, const char *expected)
{
    AUTO_FREE char *value = file_text(path);
    return text_equal(value, expected);
}

/* The name of the AppArmor profile that confines a process, or NULL. Caller frees. */
static char *profile_of(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/attr/apparmor/current", pid);
    AUTO_FREE char *label = file_text(path);
    const char *mode = strstr(label, " (enforce)");
    return mode ? text_slice(label, (size_t)(mode - label)) : NULL;
}

/* The same for a program. The kernel does not say what a profile attaches to, so it is started. */
static char *profile_for(const char *program, const struct task *task)
{
    enum {
        VERSION_MS = 10000
    };
    posix_spawn_file_actions_t quiet;
    posix_spawn_file_actions_init(&quiet);
    posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quiet, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    const int failure =
        posix_spawn(&child, program, &quiet, NULL,
                    (char *const *)PROGRAM_ARGUMENTS(program, "--version"), environ);
    posix_spawn_file_actions_destroy(&quiet);
    if (failure)
        return NULL;
    /* Only once it has ended is it sure to have its profile, which it keeps until it is reaped. */
    struct error ignored;
    const struct task unbound = {.cancel_fd = task->cancel_fd, .deadline = task->deadline};
    AUTO_CLOSE int handle = system_process_handle(child);
    task_wait(&unbound, handle, POLLIN, VERSION_MS, &ignored);
    char *profile = profile_of(child);
    kill(child, SIGKILL);
    process_reap(child);
    return profile;
}

char *security_module_advise_namespaces(void)
{
    static const char *const kinds[] = {"user", "mnt", "net", "ipc"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_FREE char *limit = text_format("/proc/sys/user/max_%s_namespaces", kinds[i]);
        if (holds(limit, "0"))
            return text_format("sudo sysctl user.max_%s_namespaces=15000", kinds[i]);
    }
    if (holds("/proc/sys/kernel/unprivileged_userns_clone", "0"))
        return text_copy("sudo sysctl kernel.unprivileged_userns_clone=1");
    AUTO_FREE char *profile = profile_of(getpid());
    if (!profile && !holds("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"))
        return text_copy("if this is a container, start it with --privileged; a plain chroot "
                         "cannot have user namespaces");
    AUTO_FREE char *script = places_template("host/apparmor-profile");
    AUTO_FREE char *jail = places_program("yard-jail");
    AUTO_FREE char *quoted_script = escape_sh(script);
    AUTO_FREE char *quoted_jail = escape_sh(jail);
    return text_format("AppArmor restricts them, so give yard a profile: sudo %s add %s",
                       quoted_script, quoted_jail);
}

static int blame_profile(const char *profile, const char *confined, struct error *error)
{
    AUTO_FREE char *quoted = escape_sh(profile);
    return error_hint(error,
                      "the AppArmor profile %s confines %s; `sudo journalctl -k -g DENIED` shows "
                      "what it refuses. Allow that in the profile, or run `sudo aa-complain %s`",
                      profile, confined, quoted);
}

int security_module_explain(const struct task *task, struct error *error)
{
    if (error->code != ERROR_FAILED)
        return -1;
    struct error ignored;
    AUTO_FREE char *qemu = service_find_qemu(task, &ignored);
    AUTO_FREE char *jail = places_program("yard-jail");
    const char *const programs[] = {qemu, jail};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO_FREE char *profile = programs[i] ? profile_for(programs[i], task) : NULL;
        if (profile)
            return blame_profile(profile, programs[i], error);
    }
    if (strstr(error->message, "Permission denied") && holds("/sys/fs/selinux/enforce", "1"))
        return error_hint(error, "SELinux is enforcing; `sudo ausearch -m avc -ts recent` shows "
                                 "what it refused, and `audit2allow` makes a rule from that");
    return -1;
}
