/*
 * Notices a VPN client that answers every name with a made-up private address, which would have
 * the VM refused every host. It has the host look up one well-known name, and connects to nothing.
 * The calls are for a request's thread.
 */
#pragma once

#include "common/json.h"
#include "common/os/task.h"
#include "model/plan.h"

#define AUTO_VPN_CHECK __attribute__((cleanup(vpn_check_release_at)))

struct vpn_check;

/* Adds the addresses of a name. It blocks, on a thread of its own. */
typedef void vpn_check_resolver(const char *name, struct text_list *addresses);
vpn_check_resolver vpn_check_ask_host;
/* Call it once, before the rest. Without it, nothing is looked up and nothing is noticed. */
void vpn_check_use(vpn_check_resolver *resolver);

/* Does not wait. Gives NULL, which the rest accept, in a mode where it makes no difference. */
struct vpn_check *vpn_check_begin(const struct plan *plan);
void vpn_check_release_at(struct vpn_check **check);

/* Each waits a moment for the answer. The first gives a notice if there is something to fix. */
void vpn_check_mention(const struct vpn_check *check, const struct task *task);
/* Adds a finding if the host has such a client. */
void vpn_check_add_finding(const struct vpn_check *check, json_t *findings,
                           const struct task *task);
