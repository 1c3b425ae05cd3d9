/* Steps that every fresh guest goes through, whether a project's or a builder's. All block. */
#pragma once

#include "backends/backend.h"
#include "common/digest.h"
#include "daemon/channel/guest.h"

/* What to say when that part has ended. */
const char *setup_loss(enum machine_part part);
/* From now until setup_drop_needs, every wait of the task fails once that part has ended. */
void setup_need(const struct backend *backend, const char *folder, enum machine_part part,
                struct task *task);
void setup_drop_needs(struct task *task);
/* A task that cannot be cancelled, and needs that process. The handle is borrowed. */
struct task setup_steady_task(int hypervisor);
/*
 * Starts the machine and waits for its agent; a cold boot that dies gets a second try. `task` is
 * the guest's, and then needs the machine.
 */
int setup_boot(const struct backend *backend, const struct machine *machine,
               const struct guest *guest, struct task *task, struct error *error);
/* Gives it entropy, a machine id, a host name and the time. `result` may be NULL. */
int setup_identity(const struct guest *guest, const char *name, json_t **result,
                   struct error *error);
/* Checks the agent's answer to a "firewall" call against the ruleset's mark. */
int setup_confirm_firewall(const json_t *result, const struct digest_text *mark, json_t **listing,
                           struct error *error);
/* In both, `listing` gets what the guest has loaded, and may be NULL. */
int setup_firewall(const struct guest *guest, const char *ruleset, const struct digest_text *mark,
                   json_t **listing, struct error *error);
/* The host's extra certificate authorities, as entries for a "files" call. */
void setup_add_certificates(json_t *files, const char *image, const struct task *task);
/* Asks again for `retry_ms` while podman refuses. Each answer may take the guest's own time-out. */
int setup_await_engine(const struct guest *guest, int retry_ms, struct error *error);
/* Runs one of templates/guest's scripts as the user. */
int setup_run(const struct guest *guest, const char *script, struct error *error);
/* Runs the plan's provision scripts of the given modes, which end with NULL. */
int setup_provision(const struct guest *guest, const json_t *plan, const char *const *modes,
                    const char *folder, struct error *error);
/* Cuts the link and destroys the machine. */
int setup_destroy(const struct backend *backend, const char *folder, const struct guest *guest,
                  struct error *error);
