/* The wall: everything that a guest asks to reach is decided here. Loop thread only. */
#pragma once

#include "common/json.h"
#include "common/loop/stream.h"
#include "egress/netlog.h"
#include "model/policy.h"

struct egress;

/* It refuses everything until configured. `log_path` may be NULL. */
struct egress *egress_new(const char *log_path, void (*expired)(void *context), void *context);
/*
 * Applies a plan's network, the project's grants and the caller's proxy and SSH agent settings,
 * and cuts the connections that they no longer permit. `expired` is called when a grant runs out.
 */
void egress_configure(struct egress *egress, json_t *plan, json_t *grants, json_t *settings);
/* Serves a stream that the guest opened. Owns it. Fits link_handler's `opened`. */
void egress_accept(void *context, struct stream *stream, const char *target);
/* Lets the guest reach one more port of the host's loopback, for a minute: `yard verify`'s control.
 * 0 closes it. */
void egress_open_control_port(struct egress *egress, uint16_t port);
const struct policy *egress_policy(const struct egress *egress);
struct netlog *egress_log(const struct egress *egress);
void egress_free(struct egress *egress);
