/* Waits until a socket, which stays its owner's, can be read or written. */
#pragma once

struct socket_wait;

/* `events` is UV_READABLE and UV_WRITABLE as they apply, or -1 if the socket has failed. */
typedef void socket_wait_ready(void *context, int fd, int events);

struct socket_wait *socket_wait_new(int fd, socket_wait_ready *ready, void *context);
/* Replaces the events that it waits for. */
void socket_wait_for(struct socket_wait *wait, int events);
/* Call it before the socket is closed. Accepts NULL, and may be called from `ready`. */
void socket_wait_free(struct socket_wait *wait);
