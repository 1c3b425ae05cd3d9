/* Undoes a compression, a bounded step at a time, so that no answer can fill the memory. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

struct decoder;

/* `coding` is as HTTP names it, in lower case. */
bool decoder_knows(const char *coding);
/* NULL if it is not known. */
struct decoder *decoder_new(const char *coding);
/* Takes bytes from `input`, and adds some to `output`. Gives false if they are damaged. */
bool decoder_step(struct decoder *decoder, struct buffer *input, struct buffer *output);
/* Whether it has come to a proper end, or was never given a byte. */
bool decoder_is_whole(const struct decoder *decoder);
/* Accepts NULL. */
void decoder_free(struct decoder *decoder);
