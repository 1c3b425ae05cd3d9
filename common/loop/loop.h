/*
 * The process's one libuv loop, and the ways onto its thread.
 * All of common/loop runs on that thread unless it says otherwise.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

typedef void loop_function(void *context);

void loop_open(void);
uv_loop_t *loop_get(void);
/*
 * Ends the process, and cuts off the jobs that still run. It is exit() without the libraries'
 * destructors, which would free what those jobs are using. The sanitizers still make their final
 * checks, and change the status if they find a fault. What a global or a live thread can reach is
 * no leak.
 */
_Noreturn void loop_exit(int status);

/*
 * The thread that calls loop_open owns the loop. Code that touches the loop's state begins with the
 * first of these, and code that waits for the loop with the second. Each aborts on the wrong
 * thread.
 */
#define LOOP_ASSERT_ON_THREAD() loop_assert_thread(true, __func__)
#define LOOP_ASSERT_OFF_THREAD() loop_assert_thread(false, __func__)
void loop_assert_thread(bool on_loop, const char *function);

/* From any thread: runs `function` on the loop, soon and in order. */
void loop_post(loop_function *function, void *context);
/* From another thread: the same, and waits for it. */
void loop_call(loop_function *function, void *context);
/*
 * From any thread: runs `work` on a thread of its own, then `done`, which may be NULL, on the loop.
 */
void loop_job(loop_function *work, loop_function *done, void *context);

struct timer;
struct timer *timer_new(loop_function *function, void *context);
/* Fires once. Setting it again replaces the earlier time. */
void timer_set(struct timer *timer, uint64_t milliseconds);
void timer_cancel(struct timer *timer);
void timer_free(struct timer *timer);

/* Calls `function` while a descriptor is readable. Owns the descriptor. */
struct watch;
struct watch *watch_new(int fd, loop_function *function, void *context);
int watch_fd(const struct watch *watch);
void watch_pause(struct watch *watch);
void watch_resume(struct watch *watch);
/* Like timer_free, accepts NULL, and may be called from the function itself. */
void watch_free(struct watch *watch);
