/*
 * A command's life on one stream: frames of a type byte, a 32-bit big-endian length and a body.
 * Bodies are bytes, not text, so arguments and variables arrive untouched. Input is sent against
 * credit, so that a command that reads nothing cannot hold up a signal or a resize.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"

enum session_type {
    /* To the guest. */
    SESSION_ARGUMENT = 1,
    SESSION_VARIABLE = 2, /* NAME=VALUE */
    SESSION_FOLDER = 3,
    SESSION_SIZE = 4,  /* rows << 16 | columns */
    SESSION_START = 5, /* session_flag bits */
    SESSION_INPUT = 6, /* empty at the end of input */
    SESSION_SIGNAL = 7,
    /* From the guest. */
    SESSION_OUTPUT = 16,
    SESSION_ERRORS = 17,
    SESSION_CREDIT = 18,
    SESSION_EXIT = 19,
    SESSION_FAILURE = 20, /* the command could not be started; the body says why */
    /* From yardd, after a run's command has ended, if the request asked for progress. */
    SESSION_PROGRESS = 32,
};

enum session_flag {
    SESSION_AS_ROOT = 1,
    SESSION_TERMINAL = 2,
};

enum {
    SESSION_BODY_LIMIT = 256 * 1024,
    SESSION_INPUT_WINDOW = 256 * 1024,
};

struct session_frame {
    enum session_type type;
    const char *body; /* valid until `input` next changes */
    size_t length;
};

/* Looks at the front of `input`. Gives 1 for a whole frame, to be dropped after use, else 0. */
int session_peek(const struct buffer *input, struct session_frame *frame, struct error *error);
void session_drop(struct buffer *input, const struct session_frame *frame);
uint32_t session_number(const struct session_frame *frame);

void session_put(struct buffer *output, enum session_type type, const void *body, size_t length);
void session_put_text(struct buffer *output, enum session_type type, const char *text);
void session_put_number(struct buffer *output, enum session_type type, uint32_t number);
