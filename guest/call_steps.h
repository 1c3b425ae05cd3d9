/* The times of a call's steps, which travel in its answer for YARD_TRACE. */
#pragma once

#include "common/json.h"

/* On the thread that performs the call: it begins now. */
void call_steps_begin(void);
/* Adds a step that has just ended, and that began where the one before it ended. */
void call_steps_add(json_t *result, const char *step);
