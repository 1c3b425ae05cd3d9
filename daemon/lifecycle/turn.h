/* Keeps a backend that runs one VM at a time from being asked for a second. Every call blocks. */
#pragma once

#include "daemon/job/job.h"

/* Gives a lock to hold while starting, or fails if another VM is in the way. */
int turn_take(const struct job *job, struct error *error);
/* Turns the backend's own refusal into the same guidance. Always gives -1. */
int turn_explain_refusal(const struct job *job, struct error *error);
