/*
 * Gives reviews their threads. A review waits for the guest, so a guest that stalls would otherwise
 * tie up a thread for each request. Loop thread only.
 */
#pragma once

#include "common/loop/loop.h"

enum {
    REVIEW_QUEUE_THREADS = 16 /* for each VM */
};

/* As loop_job, but in its turn among those with the same `vm`, which is only compared. */
void review_queue_add(const void *vm, loop_function *work, loop_function *done, void *context);
