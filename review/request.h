/* What yard-review is asked to work on. */
#pragma once

#include <stdint.h>

#include "common/text_list.h"

#define AUTO_REVIEW_REQUEST __attribute__((cleanup(review_request_free)))

struct review_request {
    /* Absolute folders, borrowed from the JSON. "" if the action needs none. */
    const char *repo, *tree, *baseline, *journal;
    struct text_list hide, readonly;
    struct text_list paths; /* the chosen ones; empty for all */
    struct text_list touched;
    int64_t since;      /* nanoseconds since 1970 */
    const char *digest; /* "" for none */
    bool is_exact;      /* each of `paths` is one change, and no other may come along */
    bool wants_patches;
    struct text_list *notices; /* gets sentences for the user, which even an error carries */
};

int review_request_parse(const json_t *object, struct review_request *request, struct error *error);
void review_request_free(struct review_request *request);
/* Gives a descriptor for one of the request's folders, or -1. `field` is its name in the JSON. */
int review_request_open(const char *folder, const char *field, struct error *error);
