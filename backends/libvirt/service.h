/* A libvirt daemon with folders of its own, so that the user's domains are never touched. */
#pragma once

#include "backends/libvirt/libvirt_client.h"

/* Starts the daemon if need be, and replaces one that does not answer. Gives NULL on failure. */
struct libvirt_client *service_connect(const char *run_folder, const struct task *task,
                                       struct error *error);
/* Both end the daemon, the second without letting it finish anything. Its VMs run on. */
void service_stop(const char *run_folder);
void service_kill(const char *run_folder);
/* Deletes the logs of domains that ended a while ago. libvirt still writes to one that just has. */
void service_sweep_logs(const char *run_folder);

/* The caller frees these. The emulator is yard-jail, which confines the real one. */
char *service_find_qemu(const struct task *task, struct error *error);
char *service_find_daemon(const struct task *task, struct error *error);
char *service_emulator(const char *run_folder);
char *service_domain_log(const char *run_folder, const char *domain);
