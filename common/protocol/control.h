/*
 * The control protocol: one JSON object a line, on yardd's UNIX socket.
 * docs/control-protocol.md describes the messages.
 */
#pragma once

#include "common/buffer.h"
#include "common/json.h"

enum {
    CONTROL_VERSION = 1,
    CONTROL_LINE_LIMIT = 1024 * 1024,
};

/* Takes one message from the front of `input`. Gives 1, or 0 if it is not all there yet. */
int control_take(struct buffer *input, json_t **message, struct error *error);
/* Appends a message and its line end. */
void control_put(struct buffer *output, const json_t *message);

/* Appends a result that may be of any length: in parts, if one line cannot hold it. */
void control_put_long_result(struct buffer *output, json_t *result);

/* Drops the whole lines at the front of `input`, and tells whether one of them was `cancel`. */
bool control_take_cancel(struct buffer *input);

json_t *control_from_error(const struct error *error);
/* Always gives -1. */
int control_to_error(const json_t *message, struct error *error);
