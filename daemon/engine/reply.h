/*
 * Passes the engine's replies on, and can add notes to the error in one of them.
 *
 * podman reports a failure as a JSON object: either as the whole body, or as one line of a stream
 * of progress. A reply that is followed stops at the first such object until its owner has the
 * notes. All other content arrives as it was sent, though a stream is cut into chunks anew. Pure.
 */
#pragma once

#include "common/http/http_reader.h"
#include "common/json.h"
#include "common/text_list.h"

/* A zeroed struct passes everything on. The fields are private. */
struct reply {
    enum reply_stage {
        REPLY_PASSING,
        REPLY_IN_HEAD,
        REPLY_IN_STREAM, /* a chunked body, which goes on line by line */
        REPLY_IN_WHOLE,  /* a short body of known length, which is held with its head */
    } stage;
    struct http_reader reader;
    struct buffer input;
    json_t *failure; /* while it waits for notes */
    size_t failure_length;
    bool has_failed;
};

/* Whether the engine may use the network for this request. `path` has no version and no query. */
bool reply_is_worth_following(const char *method, const char *path);
/* The engine's next bytes begin a reply, which is to be followed to its end. */
void reply_follow(struct reply *reply);
bool reply_is_followed(const struct reply *reply);

/* Adds what the client can have now to `output`. Gives true if it now begins to wait for notes. */
bool reply_feed(struct reply *reply, const char *data, size_t length, struct buffer *output);
/* Ends that wait. `notes` may be empty. */
void reply_resume(struct reply *reply, const struct text_list *notes, struct buffer *output);
void reply_free(struct reply *reply);
