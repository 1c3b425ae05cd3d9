/*
 * The guest's DNS questions. A refused name gets its answer without any query leaving the host.
 * The answer is one byte, a DNS reply code, or for records other than addresses a whole message.
 */
#pragma once

#include "common/loop/stream.h"

/* Owns the stream. `question` is "TYPE NAME". */
void lookup_serve(struct stream *stream, const char *question);
/* Refuses those that are still open, and that the rules no longer permit. */
void lookup_review_all(void);
