/*
 * A connection that stays open after its result, until the client cancels or leaves. It lives on
 * the loop and holds no thread. What waits to be read is bounded: past that, lines are dropped,
 * and the client is told how many once it has caught up.
 */
#pragma once

#include "common/loop/loop.h"
#include "daemon/control/request/request.h"

struct feed;

/*
 * Runs on the loop just before the result is sent, so a client that has the result misses nothing.
 * It must not send. It gives the context for `ended`.
 */
typedef void *feed_opened(struct feed *feed, void *context);

/*
 * Answers the request, and makes a feed of its connection. It is for the request's thread, and
 * waits for `opened`. Later the feed calls `ended` on the loop, and frees itself.
 */
int feed_open(struct request *request, feed_opened *opened, loop_function *ended, void *context,
              struct error *error);
/* For the loop's thread. It never ends the feed. */
void feed_send(struct feed *feed, const char *line, size_t length);

/* The rest is for the loop's thread too, and for a sender that would rather wait than lose lines.
 */

/* Until it is, no line is dropped. */
bool feed_is_full(const struct feed *feed);
/* `drained` gets the context of `ended`, whenever lines that had to wait have all gone out. */
void feed_on_drained(struct feed *feed, loop_function *drained);
/* Sends a last message, even if the feed is full, and ends the feed. That calls `ended`. */
void feed_finish(struct feed *feed, const json_t *message);
