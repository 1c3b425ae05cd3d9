/*
 * A guest could fetch a value in parts that are each too short to be recognised. So the server is
 * asked for a margin on both sides of a range, which is cut off again after the search.
 */
#pragma once

#include <stdint.h>

#include "common/buffer.h"
#include "egress/broker/head.h"

/* A zeroed struct cuts nothing. */
struct range {
    bool is_asked, is_suffix, cuts;
    uint64_t first, last; /* as the guest asked; of a suffix, `last` is its length */
    uint64_t skip, take;  /* what is left of the body's front margin, and of the range itself */
};

/* Any but a single range of bytes is left out, so the server sends the whole. */
void range_widen(struct range *range, struct head *request, uint64_t margin);
/* Fits a partial response's head to the range. Gives false if it is not what was asked for. */
bool range_begin(struct range *range, struct head *head);
/* Empties `body` into `output`, without the margins. */
void range_cut(struct range *range, struct buffer *body, struct buffer *output);
