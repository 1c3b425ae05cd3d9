/* One brokered connection, as the code for a version of HTTP sees it: plain bytes in buffers. */
#pragma once

#include "common/buffer.h"
#include "egress/filter_target.h"

enum {
    LINK_ENOUGH = 256 * 1024 /* no more is read or made while a buffer holds this much */
};

struct link_peer {
    struct buffer input, output;
    bool ended;     /* nothing will be added to `input` */
    bool is_behind; /* it has yet to take much of what went out before */
};

struct link {
    const struct filter_target *target;
    struct link_peer guest, server;
    bool server_broke;     /* its end was a failure, and so completes nothing */
    bool is_verified;      /* the server has proved its name with TLS, so secrets may go to it */
    const char *failure;   /* if set, the server is of no use, and each request is told why */
    bool is_over, aborted; /* set by the protocol, when the guest gets nothing after `output` */
};

struct link_protocol {
    void *(*open)(struct link *link);
    /* Takes from the inputs and adds to the outputs, as far as there is room. */
    void (*advance)(void *state);
    void (*close)(void *state);
};

extern const struct link_protocol link_http1, link_http2;

bool link_has_room(const struct link_peer *peer);
void link_free(struct link *link);
