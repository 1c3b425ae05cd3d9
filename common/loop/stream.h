/*
 * A two-way byte stream with back-pressure and half-close, over a descriptor or the channel.
 *
 * A stream has one owner, who closes it once. Handlers run only from the loop, never from within
 * a call on a stream, and may close any stream.
 */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

struct stream_handler {
    void (*data)(void *context, const char *data, size_t length);
    void (*end)(void *context);     /* the peer has finished writing */
    void (*flushed)(void *context); /* all that was written has gone out; may be NULL */
    void (*broken)(void *context);  /* nothing more will pass either way */
};

struct stream;

/* What a kind of stream provides. */
struct stream_kind {
    void (*write)(struct stream *stream, const char *data, size_t length);
    void (*changed)(struct stream *stream); /* a field below was set */
    void (*close)(struct stream *stream);
};

/* The fields are for the kinds. */
struct stream {
    const struct stream_kind *kind;
    const struct stream_handler *handler;
    void *context;
    struct buffer unsent;
    bool paused;
    bool finishing; /* the owner has written all it will */
    bool finished;  /* and the peer has been told */
};

/* For the kinds, which change `unsent` only with these. */
void stream_queue(struct stream *stream, const char *data, size_t length);
void stream_dequeue(struct stream *stream, size_t length);
/* Whether this process's streams together have so much to send that each should take little. */
bool stream_memory_is_short(void);

/* Owns `fd`, which must be one that poll can watch. */
struct stream *stream_from_fd(int fd);

/* Sets who hears of it, and starts reading. */
void stream_attach(struct stream *stream, const struct stream_handler *handler, void *context);
/* Never refuses. A writer that could be endless stops while the stream is full. */
void stream_write(struct stream *stream, const void *data, size_t length);
bool stream_is_full(const struct stream *stream);
/* For a relay, of which there can be thousands: it is full, or has its share of short memory. */
bool stream_is_backed_up(const struct stream *stream);
bool stream_is_flushed(const struct stream *stream);
void stream_pause(struct stream *stream, bool paused);
/* Half-closes, after what was written. */
void stream_finish(struct stream *stream);
/* Frees it at once. Unless it was finished and flushed, the peer sees a reset. Accepts NULL. */
void stream_close(struct stream *stream);
/* Gives the stream up: it is finished, and closed once flushed. */
void stream_release(struct stream *stream);
