/* Requests from yardd: a JSON object in, and one out with either "error" or the result. */
#pragma once

#include "common/loop/stream.h"

/* Owns the stream. */
void calls_serve(struct stream *stream, const char *name);
