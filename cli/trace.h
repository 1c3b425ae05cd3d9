/* With YARD_TRACE=1, a line on stderr for each step of a command, with its time. */
#pragma once

/* Starts the clock. */
void trace_begin(void);
/* That step has just ended. */
void trace_step(const char *text);
