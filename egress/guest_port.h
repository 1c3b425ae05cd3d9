/* The host's end of the channel's egress port, on which the guest opens streams. */
#pragma once

#include <stdint.h>

#include "common/loop/stream.h"

/* Owns `fd`, which may be -1. Greets the guest, and tells yardd how it went, under `serial`. */
void guest_port_connect(int fd, uint32_t serial, unsigned unanswered);
/* Cuts all the guest's connections. */
void guest_port_disconnect(void);
/* Serves a stream that the guest opened, and owns it. */
void guest_port_serve(struct stream *stream, const char *target);
