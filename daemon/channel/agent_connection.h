/* yardd's end of a machine's channel and console. It reconnects by itself. Loop thread only. */
#pragma once

#include "common/json.h"
#include "common/loop/stream.h"

struct agent_connection;

struct agent_connection_handler {
    /* The agent answers, for the first time or again. May be NULL. */
    void (*connected)(void *context);
    /* The guest opened a stream, which is now the callee's. Every byte of it is hostile. */
    void (*opened)(void *context, struct stream *stream, const char *target);
};

struct agent_connection *agent_connection_new(const char *machine_folder, const char *console_log,
                                              const struct agent_connection_handler *handler,
                                              void *context);
/* `worker` is a handle on the guest's process, as in patience.h. The link keeps a copy. */
void agent_connection_connect(struct agent_connection *agent, int worker);
/*
 * For a guest with no agent: until agent_connection_disconnect, "engine" streams go to the `socket`
 * of `access`. If that has a `socket_stamp`, a later socket at the same path does not count.
 */
void agent_connection_point(struct agent_connection *agent, json_t *access);
/* Such a stamp, for the socket that is there now. Safe on any thread. */
json_t *agent_connection_stamp(const char *socket);
/* Breaks every stream. */
void agent_connection_disconnect(struct agent_connection *agent);
void agent_connection_free(struct agent_connection *agent);

bool agent_connection_is_up(const struct agent_connection *agent);
/* NULL while the link is down, or if a guest with no agent does not take it. */
struct stream *agent_connection_open(struct agent_connection *agent, const char *target);

/* `result` is NULL if the call failed. */
typedef void agent_connection_answer(void *context, const json_t *result);
/* Takes over `request`. `answer`, which may be NULL, is called once, and maybe at once. */
void agent_connection_call(struct agent_connection *agent, const char *name, json_t *request,
                           agent_connection_answer *answer, void *context);
