#include "daemon/engine/reply.h"

#include <fnmatch.h>
#include <string.h>

#include "common/protocol/image_mirror.h"
#include "common/text.h"

enum {
    /* A line or a body that is longer is no error message, and is not held. */
    HELD_LIMIT = 64 * 1024,
    FIRST_FINAL_STATUS = 200,
    FIRST_ERROR_STATUS = 400,
};

bool reply_is_worth_following(const char *method, const char *path)
{
    static const char *const patterns[] = {
        "/images/create", "/images/pull", "/images/*/push", "/images/search", "/build",
        "/auth",          "/play/kube",   "/kube/play",     "/manifests/*",   "/distribution/*",
    };
    for (size_t i = 0; i < COUNT_OF(patterns) && !text_equal(method, "HEAD"); i++)
        if (fnmatch(patterns[i], path, 0) == 0)
            return true;
    return false;
}

static void enter(struct reply *reply, enum reply_stage stage)
{
    http_reader_free(&reply->reader);
    reply->reader.reads_replies = true;
    reply->reader.keep_body = true;
    reply->stage = stage;
    reply->has_failed = false;
}

void reply_follow(struct reply *reply)
{
    if (reply->stage == REPLY_PASSING)
        enter(reply, REPLY_IN_HEAD);
}

bool reply_is_followed(const struct reply *reply)
{
    return reply->stage != REPLY_PASSING;
}

static void move_all(struct buffer *from, struct buffer *to)
{
    buffer_add(to, buffer_text(from), from->length);
    buffer_free(from);
}

static void put_chunk(struct buffer *output, const char *data, size_t length)
{
    buffer_printf(output, "%zx\r\n", length);
    buffer_add(output, data, length);
    buffer_add_text(output, "\r\n");
}

/* Passes on the first `length` bytes of the body, or `replacement` in their place. */
static void put_content(struct reply *reply, size_t length, const char *replacement,
                        struct buffer *output)
{
    struct http_reader *reader = &reply->reader;
    const char *content = replacement ? replacement : buffer_text(&reader->body);
    const size_t size = replacement ? strlen(replacement) : length;
    if (reply->stage == REPLY_IN_STREAM) {
        put_chunk(output, content, size);
        buffer_drop(&reader->body, length);
        return;
    }
    if (replacement)
        http_reader_put_head(reader, size, output);
    else
        move_all(&reader->head, output);
    buffer_add(output, content, size);
    enter(reply, REPLY_PASSING);
}

/* NULL unless the first `length` bytes of the body report a failure. */
static json_t *parse_failure(const struct http_reader *reader, size_t length)
{
    json_auto_t *object = json_loadb(buffer_text(&reader->body), length, 0, NULL);
    const bool has_message = reader->status >= FIRST_ERROR_STATUS && *json_text(object, "message");
    return has_message || *json_text(object, "error") ? json_incref(object) : NULL;
}

static void pass_or_stop(struct reply *reply, size_t length, struct buffer *output)
{
    reply->failure = reply->has_failed ? NULL : parse_failure(&reply->reader, length);
    reply->failure_length = length;
    if (reply->failure)
        reply->has_failed = true;
    else
        put_content(reply, length, NULL, output);
}

/* How much of a stream's body can go on now. */
static size_t next_line_length(const struct http_reader *reader)
{
    const struct buffer *body = &reader->body;
    const char *end = memchr(buffer_text(body), '\n', body->length);
    if (end)
        return (size_t)(end - buffer_text(body)) + 1;
    return reader->complete || body->length > HELD_LIMIT ? body->length : 0;
}

static void on_head(struct reply *reply, struct buffer *output)
{
    struct http_reader *reader = &reply->reader;
    if (reader->status >= FIRST_FINAL_STATUS && !reader->chunked && !reader->complete &&
        reader->content_length > 0 && reader->content_length <= HELD_LIMIT) {
        reply->stage = REPLY_IN_WHOLE;
        return;
    }
    /* podman leaves the type off a failed pull, and docker then prints the JSON as it is. */
    if (reader->status >= FIRST_ERROR_STATUS && reader->chunked)
        http_reader_put_typed_head(reader, "application/json", output);
    else
        move_all(&reader->head, output);
    if (reader->status < FIRST_FINAL_STATUS)
        enter(reply, REPLY_IN_HEAD);
    else if (reader->chunked && !reader->complete)
        reply->stage = REPLY_IN_STREAM;
    else
        enter(reply, REPLY_PASSING);
}

static void read_input(struct reply *reply, struct buffer *output)
{
    size_t used;
    const enum http_piece piece =
        http_reader_feed(&reply->reader, reply->input.data, reply->input.length, &used);
    buffer_drop(&reply->input, used);
    if (piece == HTTP_WHOLE_HEAD) {
        on_head(reply, output);
    } else if (piece == HTTP_NOT_HTTP) {
        /* The client says best what is wrong with it. */
        move_all(&reply->reader.head, output);
        enter(reply, REPLY_PASSING);
    }
}

/* Gives false when it needs more input. */
static bool take_step(struct reply *reply, struct buffer *output)
{
    const struct http_reader *reader = &reply->reader;
    const size_t line_length = reply->stage == REPLY_IN_STREAM ? next_line_length(reader) : 0;
    if (line_length) {
        pass_or_stop(reply, line_length, output);
    } else if (reply->stage == REPLY_IN_STREAM && reader->complete) {
        put_chunk(output, "", 0);
        enter(reply, REPLY_PASSING);
    } else if (reply->stage == REPLY_IN_WHOLE && reader->complete) {
        pass_or_stop(reply, reader->body.length, output);
    } else if (!reply->input.length) {
        return false;
    } else if (reply->stage == REPLY_PASSING) {
        move_all(&reply->input, output);
    } else {
        read_input(reply, output);
    }
    return true;
}

static void advance(struct reply *reply, struct buffer *output)
{
    while (!reply->failure && take_step(reply, output))
        continue;
}

bool reply_feed(struct reply *reply, const char *data, size_t length, struct buffer *output)
{
    const bool was_waiting = reply->failure != NULL;
    buffer_add(&reply->input, data, length);
    advance(reply, output);
    return reply->failure && !was_waiting;
}

static void append_notes(json_t *object, const char *key, const struct text_list *notes)
{
    if (!*json_text(object, key))
        return;
    AUTO_FREE char *original = text_trim(image_mirror_tidy(json_text(object, key)));
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, original);
    for (size_t i = 0; i < notes->count; i++)
        buffer_printf(&text, "\n%s", notes->items[i]);
    json_object_set_new(object, key, json_string(buffer_text(&text)));
}

/* Clients differ in which of the three they show. Caller frees. */
static char *with_notes(json_t *failure, const struct text_list *notes)
{
    append_notes(failure, "message", notes);
    append_notes(failure, "error", notes);
    append_notes(json_at(failure, "errorDetail"), "message", notes);
    AUTO_FREE char *text = json_dumps(failure, JSON_COMPACT);
    return text ? text_format("%s\n", text) : NULL;
}

void reply_resume(struct reply *reply, const struct text_list *notes, struct buffer *output)
{
    const bool names_mirror = strstr(json_text(reply->failure, "message"), IMAGE_MIRROR_DOMAIN) ||
                              strstr(json_text(reply->failure, "error"), IMAGE_MIRROR_DOMAIN);
    AUTO_FREE char *replacement =
        notes->count || names_mirror ? with_notes(reply->failure, notes) : NULL;
    json_replace(&reply->failure, NULL);
    put_content(reply, reply->failure_length, replacement, output);
    advance(reply, output);
}

void reply_free(struct reply *reply)
{
    http_reader_free(&reply->reader);
    buffer_free(&reply->input);
    json_decref(reply->failure);
    *reply = (struct reply){0};
}
