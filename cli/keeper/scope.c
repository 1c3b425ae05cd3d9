#include "cli/keeper/scope.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/os/process.h"
#include "common/os/system.h"
#include "common/text.h"

static _Noreturn void become_scope(const struct scope *scope)
{
    const char *arguments[20] = {
        "systemd-run",
        geteuid() == 0 ? "--system" : "--user",
        "--scope",
        "--quiet",
        "--collect",
        /* Otherwise systemd stops the whole scope when the kernel kills one VM for its memory. */
        "--property=Delegate=yes",
        /* A user's service manager itself gets two minutes to stop. */
        "--property=TimeoutStopSec=110",
        text_format("--unit=yard-%s.scope", digest_random(12).text),
        text_format("--description=%s", scope->description),
    };
    const char **next = arguments;
    while (*next)
        next++;
    /* Units stop in the reverse of their order. Stopping yardd's service must leave the VMs. */
    if (scope->stops_before)
        *next++ = text_format("--property=After=%s", scope->stops_before);
    if (scope->stops_before && text_ends(scope->stops_before, ".scope"))
        *next++ = text_format("--property=PartOf=%s", scope->stops_before);
    *next++ = system_own_program();
    for (const char *const *argument = scope->keeper_arguments; *argument; argument++)
        *next++ = *argument;

    /* su and cron leave this unset, although the user may have a service manager. */
    setenv("XDG_RUNTIME_DIR", text_format("/run/user/%u", geteuid()), 0);
    execvp(arguments[0], (char *const *)arguments);
    perror(arguments[0]);
    _exit(127);
}

pid_t scope_start(const struct scope *scope)
{
    const pid_t child = fork();
    if (child == 0)
        become_scope(scope);
    return child;
}

int scope_run(const struct scope *scope)
{
    const pid_t child = scope_start(scope);
    return child < 0 ? 1 : process_reap(child);
}
