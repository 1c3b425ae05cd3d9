/*
 * Streams over HTTP/2, through nghttp2, with none of HTTP's meaning: one header names the target.
 *
 * nghttp2's callbacks only buffer and mark. Owners hear of it afterwards, from run(), so they can
 * do anything without re-entering the library. A stream's window reopens as its owner takes the
 * bytes, which bounds what a peer can make us hold to the window times the stream limit.
 *
 * Thousands of streams may be open, and few carry much. So a stream begins narrow: it has a small
 * window, and gives its buffers back whenever they are empty. A limited number are made wide, once
 * they have carried enough for it to matter.
 *
 * A peer can also make us work without sending anything that an owner wants: with resets, pings,
 * empty frames or data for closed streams. nghttp2 can limit some of these, but only by ending the
 * connection, and here every aborted TCP connection is a reset, so a port scan in the guest would
 * cut all its other connections. Those limits are off. Instead, each byte that is not data for an
 * open stream is paid from an allowance, and a peer that has used it up is not read for a while.
 * What we send adds to the allowance, so that answers are never held up.
 */
#include "common/loop/mux.h"

#include <nghttp2/nghttp2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "common/loop/loop.h"
#include "common/loop/throttle.h"
#include "common/protocol/channel.h"
#include "common/text.h"
#include "config.h"

enum {
    NARROW_WINDOW = 64 * 1024,
    WIDE_WINDOW = 512 * 1024,
    WIDE_STREAM_LIMIT = 256,
    FRAME_SIZE = 64 * 1024,
    UNREAD_CONTROL_FRAMES = 65536,
    OVERHEAD_FOR_AN_ANSWER = 128, /* a few frame headers and a reset */
};

struct mux_stream {
    struct stream stream;
    struct mux *mux;
    int32_t id;
    char *target; /* of a stream that the peer opened, until its owner is told */
    struct buffer received;
    size_t whole; /* how much of `received` came in complete frames */
    size_t taken; /* by the owner, in all */
    size_t sent;  /* in all */
    bool wide;
    bool announce; /* the owner has yet to hear that it was opened */
    bool end_received, end_reported;
    bool gone, gone_reported; /* nghttp2 no longer knows it */
    bool flush_due, queued, closed;
    LIST_ENTRY(mux_stream) sibling;
    TAILQ_ENTRY(mux_stream) in_queue;
};

struct mux {
    nghttp2_session *session; /* NULL once freed */
    struct stream *transport;
    const struct mux_handler *handler;
    void *context;
    uv_idle_t idle;
    const char *failure;
    bool heard, has_settings;
    struct throttle *overhead; /* NULL once freed */
    size_t payload; /* of the bytes being parsed, those that were data for an open stream */
    size_t wide_streams;
    LIST_HEAD(, mux_stream) streams;
    TAILQ_HEAD(, mux_stream) queue;
};

static void on_idle(uv_idle_t *idle);

static void schedule(struct mux *mux)
{
    uv_idle_start(&mux->idle, on_idle);
}

static void enqueue(struct mux_stream *self)
{
    if (!self->queued)
        TAILQ_INSERT_TAIL(&self->mux->queue, self, in_queue);
    self->queued = true;
    schedule(self->mux);
}

static void changed(struct stream *stream)
{
    struct mux_stream *self = (struct mux_stream *)stream;
    if (!self->gone && !stream_is_flushed(stream))
        nghttp2_session_resume_data(self->mux->session, self->id);
    enqueue(self);
}

static void write_data(struct stream *stream, const char *data, size_t length)
{
    if (!((struct mux_stream *)stream)->gone)
        stream_queue(stream, data, length);
    changed(stream);
}

/* What the peer may have sent before it hears of a reset. It earns nothing by being refused. */
static size_t in_flight(const struct mux_stream *self)
{
    if (self->end_received)
        return 0;
    const bool opened_by_peer = self->mux->handler->opened != NULL;
    const size_t window = self->wide ? WIDE_WINDOW : NARROW_WINDOW;
    return opened_by_peer ? MIN(self->taken, window) : window;
}

static void close_stream(struct stream *stream)
{
    struct mux_stream *self = (struct mux_stream *)stream;
    if (!self->gone) {
        throttle_grant(self->mux->overhead, in_flight(self));
        nghttp2_session_set_stream_user_data(self->mux->session, self->id, NULL);
        nghttp2_submit_rst_stream(self->mux->session, 0, self->id, NGHTTP2_CANCEL);
    }
    self->closed = true;
    enqueue(self);
}

static struct mux_stream *add_stream(struct mux *mux)
{
    static const struct stream_kind kind = {write_data, changed, close_stream};
    struct mux_stream *self = memory_new(sizeof(*self));
    self->stream.kind = &kind;
    self->mux = mux;
    LIST_INSERT_HEAD(&mux->streams, self, sibling);
    return self;
}

static void mark_gone(struct mux_stream *self)
{
    self->gone = true;
    enqueue(self);
}

static struct mux_stream *find(nghttp2_session *session, int32_t id)
{
    return nghttp2_session_get_stream_user_data(session, id);
}

static ssize_t provide_data(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
                            uint32_t *flags, nghttp2_data_source *source, void *context)
{
    (void)source, (void)context;
    struct mux_stream *self = find(session, id);
    if (!self || stream_is_flushed(&self->stream))
        return NGHTTP2_ERR_DEFERRED;
    struct buffer *unsent = &self->stream.unsent;
    const size_t length = MIN(room, unsent->length);
    memcpy(into, buffer_text(unsent), length);
    stream_dequeue(&self->stream, length);
    self->sent += length;
    if (unsent->length == 0) {
        throttle_grant(self->mux->overhead, length ? OVERHEAD_FOR_AN_ANSWER : 0);
        self->stream.finished = self->stream.finishing;
        *flags |= self->stream.finished ? NGHTTP2_DATA_FLAG_EOF : 0;
        self->flush_due = true;
        enqueue(self);
    }
    return (ssize_t)length;
}

static const nghttp2_data_provider provider = {.read_callback = provide_data};

static ssize_t choose_length(nghttp2_session *session, uint8_t type, int32_t id,
                             int32_t connection_window, int32_t stream_window, uint32_t largest,
                             void *context)
{
    (void)session, (void)type, (void)id, (void)connection_window, (void)stream_window,
        (void)context;
    return MIN(largest, FRAME_SIZE);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_length, const uint8_t *value, size_t length, uint8_t flags,
                     void *context)
{
    (void)name, (void)name_length, (void)flags;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST)
        return 0;
    if (find(session, frame->hd.stream_id) || length > CHANNEL_TARGET_LIMIT)
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    struct mux_stream *self = add_stream(context);
    self->id = frame->hd.stream_id;
    self->target = text_slice((const char *)value, length);
    self->announce = true;
    nghttp2_session_set_stream_user_data(session, self->id, self);
    return 0;
}

static nghttp2_nv header(const char *value)
{
    return (nghttp2_nv){(uint8_t *)"target", (uint8_t *)value, strlen("target"), strlen(value), 0};
}

/*
 * Refuses priorities, and settings after the first. No mux sends either, and each can have nghttp2
 * go through all streams for the price of a few bytes.
 */
static int on_frame_start(nghttp2_session *session, const nghttp2_frame_hd *frame, void *context)
{
    (void)session;
    struct mux *mux = context;
    const bool is_settings = frame->type == NGHTTP2_SETTINGS && !(frame->flags & NGHTTP2_FLAG_ACK);
    if (frame->type == NGHTTP2_PRIORITY || (is_settings && mux->has_settings))
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    mux->has_settings |= is_settings;
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
    (void)context;
    struct mux_stream *self = find(session, frame->hd.stream_id);
    if (!self || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
        return 0;
    if (frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST) {
        const nghttp2_nv reply = header("");
        nghttp2_submit_response(session, self->id, &reply, 1, &provider);
    }
    self->whole = self->received.length;
    self->end_received |= (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    enqueue(self);
    return 0;
}

static int on_chunk(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                    size_t length, void *context)
{
    (void)flags, (void)context;
    struct mux_stream *self = find(session, id);
    nghttp2_session_consume_connection(session, length);
    if (!self)
        return 0;
    buffer_add(&self->received, data, length);
    self->mux->payload += length;
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
    (void)code, (void)context;
    struct mux_stream *self = find(session, id);
    if (self)
        mark_gone(self);
    return 0;
}

static bool may_read(const struct stream *stream)
{
    return stream->handler && !stream->paused;
}

static void fit_to_use(struct mux_stream *self)
{
    struct mux *mux = self->mux;
    if (self->wide || self->gone || self->closed)
        return;
    if (self->taken + self->sent >= NARROW_WINDOW / 2 && mux->wide_streams < WIDE_STREAM_LIMIT) {
        self->wide = true;
        mux->wide_streams++;
        nghttp2_session_set_local_window_size(mux->session, 0, self->id, WIDE_WINDOW);
        return;
    }
    if (self->received.length == 0)
        buffer_free(&self->received);
    if (self->stream.unsent.length == 0)
        buffer_free(&self->stream.unsent);
}

/* Tells the owner what has happened. Any handler may close the stream, which clears its handler. */
static void report(struct mux_stream *self)
{
    struct mux *mux = self->mux;
    struct stream *stream = &self->stream;
    if (self->announce) {
        self->announce = false;
        /* A sender that has finished need not wait for an answer before it resets the stream. */
        if (self->gone && !(mux->session && self->end_received))
            stream_close(stream);
        else
            mux->handler->opened(mux->context, stream, self->target);
    }
    if (self->whole && may_read(stream)) {
        const size_t length = self->whole;
        self->whole = 0;
        self->taken += length;
        if (!self->gone)
            nghttp2_session_consume_stream(mux->session, self->id, length);
        stream->handler->data(stream->context, self->received.data, length);
        buffer_drop(&self->received, length);
    }
    if (self->end_received && !self->end_reported && !self->whole && may_read(stream)) {
        self->end_reported = true;
        stream->handler->end(stream->context);
    }
    if (self->flush_due && stream->handler) {
        self->flush_due = false;
        if (stream->handler->flushed && stream_is_flushed(stream))
            stream->handler->flushed(stream->context);
    }
    /* What arrived before a reset is still owed, unless the whole connection is lost. */
    const bool owed = mux->session && (self->whole || self->end_received != self->end_reported);
    if (self->gone && !self->gone_reported && !owed && stream->handler) {
        self->gone_reported = true;
        stream->handler->broken(stream->context);
    }
    fit_to_use(self);
}

static void free_stream(struct mux_stream *self)
{
    LIST_REMOVE(self, sibling);
    self->mux->wide_streams -= self->wide;
    stream_dequeue(&self->stream, self->stream.unsent.length);
    buffer_free(&self->received);
    buffer_free(&self->stream.unsent);
    free(self->target);
    free(self);
}

static void transmit(struct mux *mux)
{
    static struct buffer batch;
    const uint8_t *data;
    ssize_t length = 0;
    while (!stream_is_full(mux->transport) &&
           (length = nghttp2_session_mem_send(mux->session, &data)) > 0) {
        /* Small frames share a write, which is dear in a guest. */
        if (length < FRAME_SIZE / 4 && batch.length < FRAME_SIZE) {
            buffer_add(&batch, data, (size_t)length);
            continue;
        }
        stream_write(mux->transport, batch.data, batch.length);
        buffer_drop(&batch, batch.length);
        stream_write(mux->transport, data, (size_t)length);
    }
    stream_write(mux->transport, batch.data, batch.length);
    buffer_drop(&batch, batch.length);

    if (length < 0)
        mux->failure = nghttp2_strerror((int)length);
    else if (!nghttp2_session_want_read(mux->session))
        mux->failure = "the peer broke the protocol";
    else if (nghttp2_session_get_outbound_queue_size(mux->session) > UNREAD_CONTROL_FRAMES)
        mux->failure = "the peer does not read";
}

static void on_handle_closed(uv_handle_t *handle)
{
    free(handle->data);
}

static void run(struct mux *mux)
{
    struct mux_stream *self;
    while ((self = TAILQ_FIRST(&mux->queue))) {
        TAILQ_REMOVE(&mux->queue, self, in_queue);
        self->queued = false;
        if (self->closed)
            free_stream(self);
        else
            report(self);
    }
    uv_idle_stop(&mux->idle);
    if (mux->session && !mux->failure)
        transmit(mux);
    if (mux->session && mux->failure)
        mux->handler->lost(mux->context, mux->failure);
    else if (!mux->session && LIST_EMPTY(&mux->streams))
        uv_close((uv_handle_t *)&mux->idle, on_handle_closed);
}

static void on_idle(uv_idle_t *idle)
{
    run(idle->data);
}

static void receive(struct mux *mux, const char *data, size_t length)
{
    mux->payload = 0;
    const ssize_t used = nghttp2_session_mem_recv(mux->session, (const uint8_t *)data, length);
    if (used < 0)
        mux->failure = used == NGHTTP2_ERR_CALLBACK_FAILURE ? "the peer broke the protocol"
                                                            : nghttp2_strerror((int)used);
    mux->heard = true;
    if (!throttle_spend(mux->overhead, length - mux->payload))
        stream_pause(mux->transport, true);
}

static void on_allowance(void *context)
{
    const struct mux *mux = context;
    stream_pause(mux->transport, false);
}

static void on_transport_data(void *context, const char *data, size_t length)
{
    receive(context, data, length);
    run(context);
}

static void on_transport_flushed(void *context)
{
    run(context);
}

static void on_transport_end(void *context)
{
    struct mux *mux = context;
    mux->failure = "the peer hung up";
    run(mux);
}

static nghttp2_session *new_session(struct mux *mux)
{
    nghttp2_session_callbacks *callbacks;
    nghttp2_option *options;
    nghttp2_session *session;
    if (nghttp2_session_callbacks_new(&callbacks) < 0 || nghttp2_option_new(&options) < 0)
        abort();
    nghttp2_session_callbacks_set_on_begin_frame_callback(callbacks, on_frame_start);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_chunk);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_data_source_read_length_callback(callbacks, choose_length);
    nghttp2_option_set_no_auto_window_update(options, 1);
    nghttp2_option_set_no_http_messaging(options, 1);
    nghttp2_option_set_no_closed_streams(options, 1);
#ifdef HAVE_RESET_RATE_LIMIT
    nghttp2_option_set_stream_reset_rate_limit(options, UINT32_MAX, UINT32_MAX);
#endif
#ifdef HAVE_GLITCH_RATE_LIMIT
    nghttp2_option_set_glitch_rate_limit(options, UINT32_MAX, UINT32_MAX);
#endif
    const int result = mux->handler->opened
                           ? nghttp2_session_server_new2(&session, callbacks, mux, options)
                           : nghttp2_session_client_new2(&session, callbacks, mux, options);
    if (result < 0)
        abort();
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_option_del(options);
    return session;
}

struct mux *mux_new(struct stream *transport, const struct buffer *early, unsigned stream_limit,
                    const struct mux_handler *handler, void *context)
{
    static const struct stream_handler transport_handler = {on_transport_data, on_transport_end,
                                                            on_transport_flushed, on_transport_end};
    struct mux *mux = memory_new(sizeof(*mux));
    *mux = (struct mux){.transport = transport,
                        .handler = handler,
                        .context = context,
                        .idle.data = mux,
                        .heard = true};
    TAILQ_INIT(&mux->queue);
    uv_idle_init(loop_get(), &mux->idle);
    mux->session = new_session(mux);
    const struct throttle_rate rate = {.per_second = MUX_OVERHEAD_A_SECOND,
                                       .burst = MUX_OVERHEAD_BURST};
    mux->overhead = throttle_new(rate, on_allowance, mux);

    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, stream_limit},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, NARROW_WINDOW},
        {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, FRAME_SIZE},
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
    };
    nghttp2_submit_settings(mux->session, 0, settings, COUNT_OF(settings));
    nghttp2_session_set_local_window_size(mux->session, 0, 0, 1 << 30);
    stream_attach(transport, &transport_handler, mux);
    if (early && early->length)
        receive(mux, early->data, early->length);
    schedule(mux);
    return mux;
}

struct stream *mux_open(struct mux *mux, const char *target)
{
    LOOP_ASSERT_ON_THREAD();
    struct mux_stream *self = add_stream(mux);
    const nghttp2_nv request = header(target);
    throttle_grant(mux->overhead, OVERHEAD_FOR_AN_ANSWER);
    self->id = nghttp2_submit_request(mux->session, NULL, &request, 1, &provider, self);
    if (self->id < 0) {
        /* Ids have run out. A new connection starts them again. */
        mux->failure = nghttp2_strerror(self->id);
        self->gone = true;
    }
    enqueue(self);
    return &self->stream;
}

bool mux_ping(struct mux *mux)
{
    LOOP_ASSERT_ON_THREAD();
    const bool heard = mux->heard;
    mux->heard = false;
    nghttp2_submit_ping(mux->session, 0, NULL);
    schedule(mux);
    return heard;
}

void mux_free(struct mux *mux)
{
    LOOP_ASSERT_ON_THREAD();
    if (!mux)
        return;
    nghttp2_session_del(mux->session);
    mux->session = NULL;
    throttle_free(mux->overhead);
    mux->overhead = NULL;
    stream_close(mux->transport);
    struct mux_stream *self;
    LIST_FOREACH (self, &mux->streams, sibling)
        mark_gone(self);
    schedule(mux);
}
