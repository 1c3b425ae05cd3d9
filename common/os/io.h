/* Blocking transfers on a descriptor, and UNIX sockets. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/buffer.h"
#include "common/os/patience.h"

/* Writes everything, waiting if the descriptor is non-blocking. Sets errno on failure. */
int io_write(int fd, const void *data, size_t length);
/* Adds what one read gives to `into`. Gives its length, which is 0 at the end. */
ssize_t io_read_some(int fd, struct buffer *into, const struct task *task, int timeout_ms,
                     struct error *error);
/* The same, as one of several reads that share a time-out. */
ssize_t io_read_within(int fd, struct buffer *into, struct patience *patience,
                       const struct task *task, struct error *error);
/* Reads to the end, refusing more than `limit` bytes or a longer wait than `timeout_ms` in all. */
int io_read_all(int fd, size_t limit, struct buffer *into, const struct task *task, int timeout_ms,
                struct error *error);
void io_set_blocking(int fd, bool blocking);

enum io_mode {
    IO_BLOCKING,
    IO_NONBLOCKING,
};

/* Each gives a close-on-exec descriptor, or -1 with errno set. */
int io_connect(const char *path, enum io_mode mode);
/* Replaces a stale socket file. */
int io_listen(const char *path, mode_t mode);
/* Whether the peer of a UNIX socket runs as this process's user. */
bool io_peer_is_self(int fd);
pid_t io_peer_pid(int fd);
