/*
 * Shows on stderr what yard is waiting for, once a wait has lasted two seconds. A thread of its own
 * does that, so the waiting code need not help, and no wait can be silent. All calls are for the
 * main thread, which must leave stdout alone during a wait.
 */
#pragma once

#include <stdbool.h>

#include "common/os/task.h"

/* False if YARD_PROGRESS turns it off. */
bool progress_is_wanted(void);
/*
 * A wait within another is a part of that one, and keeps its stage. The last end clears the line.
 */
void progress_begin(const char *stage);
void progress_end(void);
void progress_set_stage(const char *stage);
/* Shows a task's news, whether or not a wait is under way. */
void progress_tell(void *context, enum task_news news, const char *text);

/* For work in this process. It reports to progress_tell. */
extern const struct task progress_task;
