/*
 * `logs`: a container's output, for as long as it runs and the client stays. That does not count as
 * a use of the VM. podman is read no faster than the client reads, and a batch at a time, so that a
 * flood leaves the loop its turns.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/loop/throttle.h"
#include "common/protocol/control.h"
#include "common/text.h"
#include "daemon/control/operations.h"
#include "daemon/control/report/log_decoder.h"
#include "daemon/control/request/feed.h"

enum {
    DEFAULT_TAIL = 1000,
    TAIL_LIMIT = 10000,
    NAME_LIMIT = 255,
    ANSWER_MS = 30000,
    /* Work is counted in bytes of input. A batch stays within a line's limit, however it is
     * escaped. */
    STEP_COST = 32,
    BATCH_COST = 32 * 1024,
    COST_A_SECOND = 4 * 1024 * 1024,
};

/* What the request's thread hands to the loop. */
struct reply {
    int *fd;
    const struct buffer *body;
};

struct follower {
    struct feed *feed;
    struct stream *engine; /* NULL once it has ended */
    struct buffer input;
    struct log_decoder decoder;
    struct throttle *throttle;
    bool is_throttled;
    struct timer *turn;
};

static void send_lines(const struct follower *follower, json_t *lines)
{
    if (json_array_size(lines) == 0)
        return;
    json_auto_t *message = json_pack("{ss sO}", "type", "log", "lines", lines);
    AUTO_BUFFER struct buffer text = {0};
    control_put(&text, message);
    feed_send(follower->feed, text.data, text.length);
}

/* Gives whether the input has more that can be taken. */
static bool decode_batch(struct follower *follower, json_t *lines)
{
    bool has_more = true;
    size_t cost = 0;
    while (has_more && cost < BATCH_COST) {
        const size_t before = follower->input.length;
        has_more = log_decoder_step(&follower->decoder, &follower->input, lines);
        cost += STEP_COST + before - follower->input.length;
    }
    follower->is_throttled = !throttle_spend(follower->throttle, cost);
    return has_more;
}

static void take_turn(void *context)
{
    struct follower *follower = context;
    if (follower->is_throttled || feed_is_full(follower->feed))
        return;
    json_auto_t *lines = json_array();
    const bool has_more = decode_batch(follower, lines);
    if (!has_more && !follower->engine)
        log_decoder_finish(&follower->decoder, lines);
    send_lines(follower, lines);
    if (has_more) {
        timer_set(follower->turn, 1);
    } else if (follower->engine) {
        stream_pause(follower->engine, false);
    } else {
        json_auto_t *end = json_pack("{ss}", "type", "end");
        feed_finish(follower->feed, end);
    }
}

static void ask_for_turn(void *context)
{
    const struct follower *follower = context;
    timer_set(follower->turn, 0);
}

static void on_allowance(void *context)
{
    struct follower *follower = context;
    follower->is_throttled = false;
    ask_for_turn(follower);
}

static void on_data(void *context, const char *data, size_t length)
{
    struct follower *follower = context;
    buffer_add(&follower->input, data, length);
    stream_pause(follower->engine, true);
    ask_for_turn(follower);
}

static void on_engine_ended(void *context)
{
    struct follower *follower = context;
    stream_close(follower->engine);
    follower->engine = NULL;
    ask_for_turn(follower);
}

static void *follow(struct feed *feed, void *context)
{
    static const struct stream_handler handler = {on_data, on_engine_ended, NULL, on_engine_ended};
    const struct throttle_rate rate = {.per_second = COST_A_SECOND, .burst = COST_A_SECOND};
    const struct reply *reply = context;
    struct follower *follower = memory_new(sizeof(*follower));
    follower->feed = feed;
    follower->engine = stream_from_fd(memory_take_fd(reply->fd));
    follower->throttle = throttle_new(rate, on_allowance, follower);
    follower->turn = timer_new(take_turn, follower);
    feed_on_drained(feed, ask_for_turn);
    stream_attach(follower->engine, &handler, follower);
    on_data(follower, buffer_text(reply->body), reply->body->length);
    return follower;
}

static void unfollow(void *context)
{
    struct follower *follower = context;
    stream_close(follower->engine);
    buffer_free(&follower->input);
    log_decoder_free(&follower->decoder);
    throttle_free(follower->throttle);
    timer_free(follower->turn);
    free(follower);
}

/* podman's own rule, which lets nothing through that means something in a URL. */
static bool is_container_name(const char *name)
{
    return isalnum((unsigned char)*name) && text_is_plain(name, "_.-") &&
           strlen(name) <= NAME_LIMIT;
}

static int require_running(const struct request *request, struct error *error)
{
    const enum vm_state state = vm_read_state(request->vm);
    if (state == STATE_RUNNING)
        return 0;
    error_fail(error, "logs can be read only while the VM runs, and its state is %s",
               vm_state_name(state));
    return error_hint(error, "`yard up` starts it");
}

int operation_logs(struct request *request, struct error *error)
{
    const char *name = json_text(request->message, "container");
    const uint64_t tail =
        json_at(request->message, "tail") ? json_count(request->message, "tail") : DEFAULT_TAIL;
    if (!is_container_name(name))
        return error_set(error, ERROR_USAGE,
                         "the field `container` must be a container's id or name");
    if (tail > TAIL_LIMIT)
        return error_set(error, ERROR_USAGE, "the field `tail` must be at most %d", TAIL_LIMIT);
    if (request_locate_known(request, error) < 0)
        return -1;
    if (require_running(request, error) < 0)
        return -1;

    AUTO_FREE char *url =
        text_format("/v4.0.0/libpod/containers/%s/"
                    "logs?follow=true&stdout=true&stderr=true&timestamps=true&tail=%ju",
                    name, (uintmax_t)tail);
    const struct guest guest = vm_guest(request->vm, &request->task, ANSWER_MS);
    AUTO_CLOSE int fd = guest_engine_begin(&guest, "GET", url, NULL, error);
    AUTO_BUFFER struct buffer body = {0};
    const int status = guest_engine_await_head(&guest, fd, &body, error);
    if (status < 0)
        return error_wrap(error, "cannot read the logs of %s", name);
    if (status == 404)
        return error_fail(error, "there is no container %s", name);
    if (status != 200)
        return error_fail(error, "podman did not give the logs of %s (status %d)", name, status);
    return feed_open(request, follow, unfollow, &(struct reply){&fd, &body}, error);
}
