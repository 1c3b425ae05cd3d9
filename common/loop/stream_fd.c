/*
 * A stream over a descriptor.
 *
 * A failed write does not break the stream at once: a server may reply and hang up while the
 * client still sends, and that reply must get through. Writes are dropped from then on, and the
 * break is reported when reading has ended too.
 *
 * A TCP peer that has closed its socket looks just like one that has only finished writing and
 * waits for a reply. Keepalive probes tell them apart: once its kernel has forgotten the closed
 * socket, it answers a probe with a reset. The probes also keep a firewall from forgetting a
 * half-closed connection, which Linux's does after a minute.
 */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/loop/loop.h"
#include "common/loop/stream.h"
#include "common/os/system.h"

enum {
    PROBE_AFTER_SECONDS = 300,
    PROBE_AFTER_END_SECONDS = 10,
    READ_SIZE = 128 * 1024,
    SMALL_READ_SIZE = 16 * 1024,
};

struct fd_stream {
    struct stream stream;
    uv_poll_t poll;
    int fd;
    int events;
    bool is_tcp, ended, write_failed, broken;
    bool aborted; /* a write was told of a reset, which reads will now show as an end */
};

static void on_events(uv_poll_t *poll, int status, int events);

static void update(struct stream *stream)
{
    struct fd_stream *self = (struct fd_stream *)stream;
    int events = 0;
    if (stream->handler && !self->broken) {
        if (!stream->paused && !self->ended)
            events |= UV_READABLE;
        if (!stream_is_flushed(stream) || (self->write_failed && self->ended))
            events |= UV_WRITABLE;
        /* Asking for this rare event is libuv's only way to hear of a hang-up and nothing else. */
        if (self->ended && !stream->finished)
            events |= UV_PRIORITIZED;
    }
    if (events != self->events)
        uv_poll_start(&self->poll, events, on_events);
    self->events = events;
}

static void note_failed_write(struct fd_stream *self)
{
    self->write_failed = true;
    /* A peer that had finished before its reset gives EPIPE instead. */
    self->aborted = errno == ECONNRESET || errno == ECONNREFUSED || errno == ETIMEDOUT;
}

/* Gives how many bytes are dealt with. */
static size_t write_some(struct fd_stream *self, const char *data, size_t length)
{
    size_t done = 0;
    while (done < length && !self->write_failed) {
        const ssize_t count = write(self->fd, data + done, length - done);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno == EAGAIN)
            return done;
        else if (errno != EINTR)
            note_failed_write(self);
    }
    return length;
}

static void write_data(struct stream *stream, const char *data, size_t length)
{
    const size_t done =
        stream->unsent.length ? 0 : write_some((struct fd_stream *)stream, data, length);
    if (done < length)
        stream_queue(stream, data + done, length - done);
    update(stream);
}

static void flush(struct fd_stream *self)
{
    struct stream *stream = &self->stream;
    if (stream_is_flushed(stream))
        return;
    stream_dequeue(stream, write_some(self, stream->unsent.data, stream->unsent.length));
    if (stream->unsent.length)
        return;
    buffer_free(&stream->unsent);
    if (stream->finishing) {
        shutdown(self->fd, SHUT_WR);
        stream->finished = true;
    }
    if (stream->handler->flushed)
        stream->handler->flushed(stream->context);
}

static void report_break(struct fd_stream *self)
{
    self->broken = true;
    self->stream.handler->broken(self->stream.context);
}

static void fill(struct fd_stream *self)
{
    /* A virtio-serial port gives one page a read, so a full page is a reason to read on. */
    static char block[READ_SIZE];
    const size_t room = self->is_tcp && stream_memory_is_short() ? SMALL_READ_SIZE : READ_SIZE;
    size_t used = 0;
    ssize_t count;
    do {
        count = read(self->fd, block + used, room - used);
        used += count > 0 ? (size_t)count : 0;
    } while (count == 4096 && used < room);

    const struct stream *stream = &self->stream;
    if (used) {
        stream->handler->data(stream->context, block, used);
    } else if (count == 0 && !self->aborted) {
        self->ended = true;
        if (self->is_tcp && !stream->finished)
            system_keep_alive(self->fd, PROBE_AFTER_END_SECONDS);
        stream->handler->end(stream->context);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        report_break(self);
    }
}

static void on_events(uv_poll_t *poll, int status, int events)
{
    struct fd_stream *self = poll->data;
    struct stream *stream = &self->stream;
    if (status < 0) {
        /* libuv has stopped the handle. The calls below find out what is wrong. */
        events = UV_READABLE | UV_WRITABLE;
        self->events = 0;
        self->write_failed = true;
    }
    self->write_failed |= (events & UV_PRIORITIZED) != 0;
    if (events & UV_WRITABLE)
        flush(self);
    if (stream->handler && (events & UV_READABLE) && !stream->paused && !self->ended)
        fill(self);
    if (stream->handler && self->write_failed && self->ended && !self->broken)
        report_break(self);
    if (stream->handler)
        update(stream);
}

static void on_closed(uv_handle_t *handle)
{
    struct fd_stream *self = handle->data;
    stream_dequeue(&self->stream, self->stream.unsent.length);
    buffer_free(&self->stream.unsent);
    free(self);
}

static void close_stream(struct stream *stream)
{
    struct fd_stream *self = (struct fd_stream *)stream;
    const struct linger reset = {.l_onoff = 1, .l_linger = 0};
    if (!stream->finished)
        setsockopt(self->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
    uv_close((uv_handle_t *)&self->poll, on_closed);
    close(self->fd);
}

struct stream *stream_from_fd(int fd)
{
    static const struct stream_kind kind = {write_data, update, close_stream};
    struct fd_stream *self = memory_new(sizeof(*self));
    *self = (struct fd_stream){.stream.kind = &kind, .poll.data = self, .fd = fd};
    if (uv_poll_init(loop_get(), &self->poll, fd) < 0)
        abort();
    self->is_tcp = setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0;
    if (self->is_tcp)
        system_keep_alive(fd, PROBE_AFTER_SECONDS);
    return &self->stream;
}
