/* yardd's end of a machine's channel and console. It reconnects by itself. Loop thread only. */
#pragma once

#include "common/json.h"
#include "common/loop/stream.h"

struct link;

struct link_handler {
    /* The agent answers, for the first time or again. May be NULL. */
    void (*connected)(void *context);
    /* The guest opened a stream, which is now the callee's. Every byte of it is hostile. */
    void (*opened)(void *context, struct stream *stream, const char *target);
};

struct link *link_new(const char *machine_folder, const char *console_log,
                      const struct link_handler *handler, void *context);
/* `worker` is a handle on the guest's process, as in patience.h. The link keeps a copy. */
void link_connect(struct link *link, int worker);
/*
 * For a guest with no agent: until link_disconnect, "engine" streams go to the `socket` of
 * `access`. If that has a `socket_stamp`, a later socket at the same path does not count.
 */
void link_point(struct link *link, json_t *access);
/* Such a stamp, for the socket that is there now. Safe on any thread. */
json_t *link_stamp(const char *socket);
/* Breaks every stream. */
void link_disconnect(struct link *link);
void link_free(struct link *link);

bool link_is_up(const struct link *link);
/* NULL while the link is down, or if a guest with no agent does not take it. */
struct stream *link_open(struct link *link, const char *target);

/* `result` is NULL if the call failed. */
typedef void link_answer(void *context, const json_t *result);
/* Takes over `request`. `answer`, which may be NULL, is called once, and maybe at once. */
void link_call(struct link *link, const char *name, json_t *request, link_answer *answer,
               void *context);
