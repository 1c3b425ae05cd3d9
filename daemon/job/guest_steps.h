/* What jobs ask of a guest, whether a project's or a builder's. All block. */
#pragma once

#include "daemon/channel/guest.h"
#include "model/plan.h"

/* An "identity" call's request, with entropy, a machine id, a host name and the time. */
json_t *guest_steps_identity(const char *name);
/* The host's extra certificate authorities, as entries for a "files" call. */
void guest_steps_add_certificates(json_t *files, const char *image, const struct task *task);
/* Asks again for `retry_ms` while podman refuses. Each answer may take the guest's own time-out. */
int guest_steps_await_engine(const struct guest *guest, int retry_ms, struct error *error);
/* Runs one of templates/guest's scripts as the user. */
int guest_steps_run_script(const struct guest *guest, const char *script, struct error *error);
/* Runs the plan's provision scripts of one mode. `folder` may be NULL. */
int guest_steps_provision(const struct guest *guest, const struct plan *plan,
                          enum provision_mode mode, const char *folder, struct error *error);
/* While the data disk is frozen, its file holds a whole file system and writers wait. */
int guest_steps_freeze_disk(const struct guest *guest, struct error *error);
int guest_steps_thaw_disk(const struct guest *guest, struct error *error);
/* A VM that was taken over may have an older agent. channel.h names the features. */
int guest_steps_ask_feature(const struct guest *guest, const char *feature, bool *present,
                            struct error *error);
