#pragma once

/*
 * Waits until no process is left in the cgroup. On SIGTERM it first stops all VMs and then the
 * daemon, through the `yard` that lies beside `daemon`. Gives an exit status.
 */
int guard_run(const char *daemon, const char *cgroup);
