#include "daemon/engine/session_guard.h"

#include <string.h>
#include <sys/param.h>

#include "common/protocol/build_session.h"
#include "common/text.h"

#define HEAD_END "\r\n\r\n"
#define SWITCHING "HTTP/1.1 101 "

enum {
    UPGRADE_LIMIT = 4096,
    /* The headers of a call carry the patterns of .dockerignore. */
    HELD_LIMIT = 1024 * 1024,
    FRAME_HEAD_SIZE = 9,
};

enum step {
    STEP_TAKEN,
    STEP_NEEDS_MORE,
    STEP_REFUSED,
};

struct frame {
    size_t length;
    uint8_t type, flags;
    const uint8_t *payload;
};

static void move(struct buffer *from, size_t length, struct buffer *to)
{
    buffer_add(to, buffer_text(from), length);
    buffer_drop(from, length);
}

/* The client gets yardd's own head, so that both agree on where the frames begin. */
static enum step read_upgrade(struct session_guard *guard, struct buffer *output)
{
    const char *head = buffer_text(&guard->input);
    const char *end = strstr(head, HEAD_END);
    if (!end)
        return guard->input.length > UPGRADE_LIMIT ? STEP_REFUSED : STEP_NEEDS_MORE;
    if (!text_starts(head, SWITCHING))
        return STEP_REFUSED;
    buffer_drop(&guard->input, (size_t)(end - head) + strlen(HEAD_END));
    buffer_add_text(output, SWITCHING
                    "Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c" HEAD_END);
    guard->stage = SESSION_IN_PREFACE;
    return STEP_TAKEN;
}

static enum step read_preface(struct session_guard *guard, struct buffer *output)
{
    if (guard->input.length < NGHTTP2_CLIENT_MAGIC_LEN)
        return STEP_NEEDS_MORE;
    if (!text_starts(guard->input.data, NGHTTP2_CLIENT_MAGIC) ||
        nghttp2_hd_inflate_new(&guard->inflater) != 0)
        return STEP_REFUSED;
    move(&guard->input, NGHTTP2_CLIENT_MAGIC_LEN, output);
    guard->stage = SESSION_BETWEEN_FRAMES;
    return STEP_TAKEN;
}

static bool bytes_are(const uint8_t *bytes, size_t length, const char *text)
{
    return length == strlen(text) && memcmp(bytes, text, length) == 0;
}

static bool is_permitted(const nghttp2_nv *path)
{
    static const char *const calls[] = {
        BUILD_SESSION_LOGIN,         BUILD_SESSION_READ_FILES, BUILD_SESSION_WRITE_FILES,
        BUILD_SESSION_SECRET,        BUILD_SESSION_UPLOAD,     BUILD_SESSION_CHECK_AGENT,
        BUILD_SESSION_FORWARD_AGENT,
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (bytes_are(path->value, path->valuelen, calls[i]))
            return true;
    return false;
}

static bool names_only_permitted_calls(struct session_guard *guard)
{
    struct buffer *packed = &guard->packed_headers;
    bool has_path = false;
    for (int state = 0; !(state & NGHTTP2_HD_INFLATE_FINAL);) {
        nghttp2_nv header;
        const ssize_t used =
            nghttp2_hd_inflate_hd2(guard->inflater, &header, &state,
                                   (const uint8_t *)buffer_text(packed), packed->length, 1);
        if (used < 0)
            return false;
        const bool is_path =
            state & NGHTTP2_HD_INFLATE_EMIT && bytes_are(header.name, header.namelen, ":path");
        if (is_path && !is_permitted(&header))
            return false;
        has_path |= is_path;
        buffer_drop(packed, (size_t)used);
    }
    nghttp2_hd_inflate_end_headers(guard->inflater);
    return has_path;
}

/* gRPC clients send neither padding nor priorities, which would lie around the headers. */
static enum step read_headers(struct session_guard *guard, const struct frame *frame,
                              struct buffer *output)
{
    const size_t size = FRAME_HEAD_SIZE + frame->length;
    if (frame->flags & (NGHTTP2_FLAG_PADDED | NGHTTP2_FLAG_PRIORITY) ||
        guard->held_frames.length + size > HELD_LIMIT)
        return STEP_REFUSED;
    if (guard->input.length < size)
        return STEP_NEEDS_MORE;
    buffer_add(&guard->packed_headers, frame->payload, frame->length);
    move(&guard->input, size, &guard->held_frames);
    if (!(frame->flags & NGHTTP2_FLAG_END_HEADERS))
        return STEP_TAKEN;
    if (!names_only_permitted_calls(guard))
        return STEP_REFUSED;
    move(&guard->held_frames, guard->held_frames.length, output);
    return STEP_TAKEN;
}

static enum step read_frame(struct session_guard *guard, struct buffer *output)
{
    if (guard->input.length < FRAME_HEAD_SIZE)
        return STEP_NEEDS_MORE;
    const uint8_t *bytes = (const uint8_t *)guard->input.data;
    const struct frame frame = {
        .length = (size_t)bytes[0] << 16 | (size_t)bytes[1] << 8 | bytes[2],
        .type = bytes[3],
        .flags = bytes[4],
        .payload = bytes + FRAME_HEAD_SIZE,
    };
    const bool must_continue = guard->held_frames.length > 0;
    if (must_continue != (frame.type == NGHTTP2_CONTINUATION) || frame.type == NGHTTP2_PUSH_PROMISE)
        return STEP_REFUSED;
    if (must_continue || frame.type == NGHTTP2_HEADERS)
        return read_headers(guard, &frame, output);
    guard->payload_left = FRAME_HEAD_SIZE + frame.length;
    guard->stage = SESSION_IN_PAYLOAD;
    return STEP_TAKEN;
}

static enum step pass_payload(struct session_guard *guard, struct buffer *output)
{
    const size_t length = MIN(guard->payload_left, guard->input.length);
    move(&guard->input, length, output);
    guard->payload_left -= length;
    if (guard->payload_left)
        return STEP_NEEDS_MORE;
    guard->stage = SESSION_BETWEEN_FRAMES;
    return STEP_TAKEN;
}

bool session_guard_feed(struct session_guard *guard, const char *data, size_t length,
                        struct buffer *output)
{
    static enum step (*const readers[])(struct session_guard *, struct buffer *) = {
        [SESSION_IN_UPGRADE] = read_upgrade,
        [SESSION_IN_PREFACE] = read_preface,
        [SESSION_BETWEEN_FRAMES] = read_frame,
        [SESSION_IN_PAYLOAD] = pass_payload,
    };
    if (guard->stage == SESSION_REFUSED)
        return false;
    buffer_add(&guard->input, data, length);
    enum step step = STEP_TAKEN;
    while (step == STEP_TAKEN)
        step = readers[guard->stage](guard, output);
    if (step == STEP_REFUSED)
        guard->stage = SESSION_REFUSED;
    return step != STEP_REFUSED;
}

void session_guard_free(struct session_guard *guard)
{
    buffer_free(&guard->input);
    buffer_free(&guard->held_frames);
    buffer_free(&guard->packed_headers);
    if (guard->inflater)
        nghttp2_hd_inflate_del(guard->inflater);
    *guard = (struct session_guard){0};
}
