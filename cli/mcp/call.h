/* One call of a tool: its progress and its cancellation. Only call_cancel is for another thread. */
#pragma once

#include "common/json.h"
#include "common/os/task.h"

struct call;

/* `progress_token` is NULL if the client wants no progress. */
struct call *call_new(json_t *progress_token, struct error *error);
void call_free(struct call *call);

void call_cancel(struct call *call);
bool call_is_cancelled(struct call *call);
/* Waits through this task end when the call is cancelled. Its reports go to the client. */
const struct task *call_task(const struct call *call);
/* Names the connection to yardd whose request a cancellation must end, or -1 for none. */
void call_set_request(struct call *call, int fd);
/* The notices that were reported so far. Borrowed. */
json_t *call_notices(const struct call *call);
