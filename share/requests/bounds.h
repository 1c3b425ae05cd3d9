/* libfuse trusts the kernel that it serves. That is the guest's, so requests come here first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/buffer.h"

enum {
    TRANSFER_LIMIT = 1 << 20, /* for one read or write */
    REQUEST_LIMIT = TRANSFER_LIMIT + 4096,
};

struct request_summary {
    uint64_t unique;
    uint32_t group;
    bool is_start; /* the guest mounts the file system */
    bool has_reply;
    bool may_be_pretended; /* see pretence.h */
};

/* Gives 0 if the request is whole and its names are plain, or else the errno to answer with. */
int bounds_check(const struct buffer *request, struct request_summary *summary);
/* Adds a reply that has only an errno. */
void bounds_put_refusal(struct buffer *reply, uint64_t unique, int failure);
