/*
 * One of virtio's queues. The guest offers chains of buffers: first some that hold a request, then
 * some for its reply. The request is copied out once, and only the copy is ever read.
 */
#pragma once

#include <linux/virtio_ring.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "common/buffer.h"

enum {
    RING_SIZE_LIMIT = 1024
};

struct ring {
    unsigned size;
    uint64_t table_address, offered_address, used_address; /* the hypervisor's */
    uint16_t next_offered, next_used;
    int kick, call; /* event descriptors, or -1 */
    /* Set by ring_map. */
    const struct vring_desc *table;
    const struct vring_avail *offered;
    struct vring_used *used;
};

/* It points into the guest's memory, so it must be finished before that is mapped anew. */
struct chain {
    struct ring *ring;
    uint16_t head;
    struct buffer request;
    struct buffer room; /* of struct iovec */
    uint32_t written;
};

enum ring_outcome {
    RING_EMPTY,
    RING_TAKEN,
    RING_BROKEN,
};

/* Finds the ring in the guest's memory. Until that has worked, it is empty. */
bool ring_map(struct ring *ring);
/* A chain whose request is longer than `limit` breaks the ring. */
enum ring_outcome ring_take(struct ring *ring, size_t limit, struct chain *chain);
/* What does not fit is dropped. */
void ring_write(struct chain *chain, const struct iovec *parts, size_t count);
/* Gives the chain back to the guest, and frees what it holds. */
void ring_finish(struct chain *chain);
/* Tells the guest of what is finished. */
void ring_signal(const struct ring *ring);
