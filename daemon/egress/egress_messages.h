/*
 * yardd's end of the sockets to one yard-egress. A guest may have taken that process over, so its
 * messages are bounded and checked, and are read at a limited rate. Loop thread only.
 */
#pragma once

#include "egress/supervisor/protocol.h"

struct egress_messages;

/* Each may free the sockets. */
struct egress_messages_handler {
    void (*received)(void *context, const struct egress_message *message);
    /* The process broke the protocol, and nothing more is read. */
    void (*violated)(void *context, const char *reason);
    /* The process has closed its end. */
    void (*closed)(void *context);
};

/* Puts the process's two ends in `peer`. The caller closes them. */
struct egress_messages *egress_messages_open(int peer[2],
                                             const struct egress_messages_handler *handler,
                                             void *context, struct error *error);
/* Closes `fd`, which may be -1. If it cannot be passed, the message goes without it. */
void egress_messages_send(struct egress_messages *messages, const struct egress_message *message,
                          int fd);
/* Accepts NULL. */
void egress_messages_free(struct egress_messages *messages);
