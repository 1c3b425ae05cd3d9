/*
 * yard-keeper gives yardd and its VMs a place of their own where systemd runs.
 *
 * A process inherits the cgroup of its terminal, and is killed with it at a logout or by
 * systemd-oomd. And when systemd stops a cgroup, QEMU ends at once, as in a power cut. So:
 *
 *   launch YARDD        runs `serve` in a new scope, and waits. It stays in the caller's login
 *                       session, and thereby keeps the user's service manager alive for as long as
 *                       the host lets a session's processes outlive a logout.
 *   serve YARDD         starts `guard` in a second scope, and becomes yardd.
 *   guard YARDD CGROUP  systemd stops this scope before yardd's, and the guard then stops the VMs.
 *                       It leaves by itself once yardd's cgroup is empty.
 *   try YARDD           only exits, to show that a scope can be had.
 *
 * They are scopes and not services, because a scope keeps its starter's namespaces, groups and
 * environment. Where no scope can be had, yardd runs where it was started.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/keeper/guard.h"
#include "cli/keeper/scope.h"
#include "common/log.h"
#include "common/os/path.h"
#include "common/os/program.h"
#include "common/os/systemd.h"
#include "common/text.h"

static int become(const char *daemon)
{
    execv(daemon, (char *const *)PROGRAM_ARGUMENTS(daemon));
    perror(daemon);
    return 1;
}

static int launch(const char *daemon)
{
    const struct scope trial = {.description = "yard's test of whether it can have a scope",
                                .keeper_arguments = PROGRAM_ARGUMENTS("try", daemon)};
    if (scope_run(&trial) != 0) {
        log_line("systemd gives yardd no scope, so a logout or a shutdown may cut its VMs off");
        return become(daemon);
    }
    return scope_run(&(struct scope){.description = "yard's daemon and VMs",
                                     .keeper_arguments = PROGRAM_ARGUMENTS("serve", daemon)});
}

static int serve(const char *daemon)
{
    AUTO_FREE char *cgroup = systemd_own_cgroup();
    const struct scope guard = {.description = "yard's guard, which stops the VMs in order",
                                .keeper_arguments = PROGRAM_ARGUMENTS("guard", daemon, cgroup),
                                .stops_before = path_name(cgroup)};
    /* Only the guard keeps it, so the lock lasts as long as there is one. */
    int lock = systemd_lock_own_cgroup();
    if (scope_start(&guard) < 0)
        perror("cannot start yard's guard");
    memory_close_at(&lock);
    return become(daemon);
}

int main(int argc, char **argv)
{
    if (argc == 3 && text_equal(argv[1], "launch"))
        return launch(argv[2]);
    if (argc == 3 && text_equal(argv[1], "serve"))
        return serve(argv[2]);
    if (argc == 4 && text_equal(argv[1], "guard"))
        return guard_run(argv[2], argv[3]);
    if (argc == 3 && text_equal(argv[1], "try"))
        return access(argv[2], X_OK) != 0;
    fputs("yard-keeper is a helper that yard starts by itself; see `yard --help`\n", stderr);
    return 2;
}
