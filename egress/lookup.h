/* The guest's DNS questions. A refused name gets its answer without any query leaving the host. */
#pragma once

#include "common/loop/stream.h"

/* See common/protocol/lookup.h. */
enum lookup_report {
    LOOKUP_BY_CODE,
    LOOKUP_BY_FINDING,
};

/* Owns the stream. `question` is "TYPE NAME". */
void lookup_serve(struct stream *stream, const char *question, enum lookup_report report);
/* Refuses those that are still open, and that the rules no longer permit. */
void lookup_review_all(void);
