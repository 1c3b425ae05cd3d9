/* The host's half of the greeting with which a port of the channel begins. See channel.h. */
#pragma once

#include <stdint.h>

#include "common/loop/stream.h"

struct greeting;

/* One of these is called, once. The greeting has been freed by then. */
struct greeting_handler {
    /* The callee owns `stream`. `early` holds what followed the agent's answer. */
    void (*answered)(void *context, struct stream *stream, const struct buffer *early);
    /* Time ran out, as it does while the guest boots, so the next try need not wait. */
    void (*unanswered)(void *context);
    /* The peer hung up, or sent too much else. */
    void (*failed)(void *context);
};

/* Owns `fd`. The more greetings in a row have gone `unanswered`, the longer this one waits. */
struct greeting *greeting_start(int fd, unsigned unanswered, const struct greeting_handler *handler,
                                void *context);
/* Accepts NULL. */
void greeting_cancel(struct greeting *greeting);
/* How long to wait before the next try, after so many connections in a row have failed. */
uint64_t greeting_retry_ms(unsigned failures);
