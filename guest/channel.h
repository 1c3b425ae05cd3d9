/* The agent's end of the channel. It waits for yardd, and again whenever yardd goes away. */
#pragma once

#include "common/error.h"
#include "common/loop/stream.h"

/* Owns a stream that yardd has opened. */
typedef void channel_service(struct stream *stream, const char *target);

int channel_start(channel_service *service, struct error *error);
/* For a throwaway VM, which no later yardd will want. Safe on any thread. */
void channel_power_off_when_lost(void);
/* A stream to the host's egress process, or NULL while that is away. */
struct stream *channel_open(const char *target);
/* Relays a connection to such a stream, or resets it. Owns `fd`. */
void channel_relay(int fd, const char *target);
/* Opens a virtio-serial port, of which the channel has the first two. Gives -1 with errno set. */
int channel_open_port(int number, int flags);
