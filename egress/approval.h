/*
 * Connections to unlisted hosts that wait for the user's answer. Those to one host and port wait
 * together, as one question. yardd has the queue that the user sees, and ends each wait in time.
 */
#pragma once

#include "model/policy.h"

struct approval_wait;

/* The wait has been freed. The verdict is VERDICT_ALLOWED, or why not. */
typedef void approval_answer(void *context, enum policy_verdict verdict);

/* NULL if too many wait already. `answer` is never called from within this call. */
struct approval_wait *approval_ask(const struct endpoint *endpoint, approval_answer *answer,
                                   void *context);
/* Accepts NULL. */
void approval_cancel(struct approval_wait *wait);
/* Answers all that wait for that host and port now. */
void approval_decide(const struct endpoint *endpoint, enum policy_verdict verdict);
