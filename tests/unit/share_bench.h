/* The file server in this process, on a folder of its own, and requests as a guest sends them. */
#pragma once

#include <linux/fuse.h>
#include <stdbool.h>

#include "common/buffer.h"

#define BENCH_SECRET "the-secret-text"

/*
 * Makes the folder and starts over on it. It has a hidden `.env`, a read-only `ci/run`, a guarded
 * `.git`, a guest-only `node_modules`, a free `file`, and `outside`, a link to what is not shared.
 */
void share_bench_start(void);
void share_bench_end(void);
/* Whether all that is protected is as it was. */
bool share_bench_is_intact(void);
const char *share_bench_folder(void);

/* Sends a request with that body, and adds the whole reply. Gives whether it was paused first. */
bool share_bench_send(const struct fuse_in_header *header, const void *body, size_t length,
                      struct buffer *reply);
