/* Lets one thread wait until several things, done on any threads, have all ended. */
#pragma once

#include "common/os/task.h"

#define AUTO_LATCH __attribute__((cleanup(latch_release_at)))

struct latch;

/* The caller is the one who waits. It may release the latch before all has ended. */
struct latch *latch_new(void);
void latch_release_at(struct latch **latch);

/* One more thing is under way, and latch_done must follow once. Both accept NULL for no latch. */
struct latch *latch_add(struct latch *latch);
/* `failure` is NULL if the thing went well. */
void latch_done(struct latch *latch, const struct error *failure);

/* Fails with the first failure, or when the task says so. Call it once, after every latch_add. */
int latch_wait(struct latch *latch, const struct task *task, struct error *error);
