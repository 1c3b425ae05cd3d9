/*
 * Hears when a guest's containers change, whoever changes them. It does not count as work in the
 * guest, and lets podman nap. If it loses the guest, it tries again by itself. Loop thread only.
 */
#pragma once

#include "common/loop/loop.h"
#include "daemon/channel/agent_connection.h"

enum container_events_source {
    CONTAINER_EVENTS_FROM_LOG,    /* for yard's own guest */
    CONTAINER_EVENTS_FROM_ENGINE, /* for one with no agent, whose podman never naps */
};

struct container_events;

/*
 * `changed` is called once for a burst of changes, and never from within this call. It is also
 * called when listening has begun, if there may have been changes before that.
 */
struct container_events *container_events_new(struct agent_connection *agent,
                                              enum container_events_source source,
                                              loop_function *changed, void *context);
/* Accepts NULL. */
void container_events_free(struct container_events *events);
