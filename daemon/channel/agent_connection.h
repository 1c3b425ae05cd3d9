/*
 * yardd's end of a VM's control port and console. It reconnects by itself. The guest cannot open a
 * stream here: what it sends out goes to the egress process. Loop thread only.
 */
#pragma once

#include "common/json.h"
#include "common/loop/stream.h"

struct agent_connection;

/* Each `dial` gives a new non-blocking connection or -1, and must not block. */
struct agent_connection_handler {
    int (*dial)(void *context);
    int (*dial_console)(void *context);
    int (*dial_engine)(void *context);
    /* The agent answers, for the first time or again. May be NULL. */
    void (*connected)(void *context);
};

struct agent_connection *agent_connection_new(const char *console_log,
                                              const struct agent_connection_handler *handler,
                                              void *context);
/* `worker` is a handle on the guest's process, as in patience.h. The connection keeps a copy. */
void agent_connection_connect(struct agent_connection *agent, int worker);
/* For a guest with no agent: until the disconnection it is up, and `dial_engine` is the only way.
 */
void agent_connection_bypass(struct agent_connection *agent);
/* Breaks every stream. */
void agent_connection_disconnect(struct agent_connection *agent);
void agent_connection_free(struct agent_connection *agent);

bool agent_connection_is_up(const struct agent_connection *agent);
/* NULL while it is down, or if a guest with no agent does not take that target. */
struct stream *agent_connection_open(struct agent_connection *agent, const char *target);

/* `result` is NULL if the call failed. */
typedef void agent_connection_answer(void *context, const json_t *result);
/* Takes over `request`. `answer`, which may be NULL, is called once, and maybe at once. */
void agent_connection_call(struct agent_connection *agent, const char *name, json_t *request,
                           agent_connection_answer *answer, void *context);
