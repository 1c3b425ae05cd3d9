/*
 * Keeps one VM to its project's live policy, twice: in its egress process, which decides, and in
 * the guest's firewall, which refuses early. With the firewall, the guest gets the project's
 * certificate authority. Loop thread only.
 */
#pragma once

#include "daemon/channel/agent_connection.h"
#include "daemon/egress/egress_process.h"
#include "daemon/policy/live_policy.h"
#include "model/hint.h"

struct enforcer;

/* The scope is copied. `agent` and `egress` must outlive the enforcer. */
struct enforcer *enforcer_new(struct live_policy *policy, const struct policy_scope *scope,
                              struct agent_connection *agent, struct egress_process *egress);
/* `freed` is called once nothing uses `agent` any more, and maybe at once. */
void enforcer_free(struct enforcer *enforcer, loop_function *freed, void *context);

/*
 * Loads the guest's firewall now, and again at each generation until enforcer_pause. `loaded` is
 * added to. `worker` is as in patience.h, and is copied.
 */
void enforcer_load_firewall(struct enforcer *enforcer, int worker, struct latch *loaded);
/* The guest is gone or going. Whoever waits for its firewall goes on. */
void enforcer_pause(struct enforcer *enforcer);
/* The VM's present rules, for hints. NULL until its project has a plan. Caller frees. */
struct hint_basis *enforcer_hint_basis(const struct enforcer *enforcer);
/* The firewall as the guest listed it when it was last loaded, or NULL. Borrowed. */
const char *enforcer_listing(const struct enforcer *enforcer);
