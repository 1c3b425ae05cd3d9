/* Joins two streams: byte-exact, with back-pressure, each direction closing on its own. */
#pragma once

#include "common/loop/stream.h"

struct relay;

/* Each may be NULL. */
struct relay_hooks {
    /* Takes the client's bytes in place of the server, and passes on what it likes. */
    void (*from_client)(void *context, const char *data, size_t length);
    /* The same for the server's bytes. */
    void (*from_server)(void *context, const char *data, size_t length);
    /* The relay is gone. Not called after relay_stop. */
    void (*closed)(void *context);
};

/* Owns both streams, and frees itself when they are done. `hooks` may be NULL. */
struct relay *relay_start(struct stream *client, struct stream *server,
                          const struct relay_hooks *hooks, void *context);
void relay_to_server(struct relay *relay, const void *data, size_t length);
void relay_to_client(struct relay *relay, const void *data, size_t length);
/* Stops reading from the client while a hook makes up its mind. */
void relay_hold(struct relay *relay, bool held);
/* The same for the server, whose end is held back too. */
void relay_hold_server(struct relay *relay, bool held);
/* Ends both directions, after what was written. */
void relay_finish(struct relay *relay);
/* For the hook `from_server`: reads no more, and closes once the client has what was written. */
void relay_cut_off_server(struct relay *relay);
/* Drops the server, which must not have been sent anything that is still to be answered. */
void relay_replace_server(struct relay *relay, struct stream *server);
/* Resets both sides. May be called from a hook. */
void relay_stop(struct relay *relay);

/* Relays `stream` to a new socket, and gives its blocking other end, or -1. Owns `stream`. */
int relay_to_socket(struct stream *stream);
