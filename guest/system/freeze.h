/* Leaves a file system whole and unchanging on its disk. Whatever writes to it waits meanwhile. */
#pragma once

#include "common/loop/stream.h"
#include "guest/call_function.h"

/* For a snapshot: freezes the data disk while the stream lasts. For the loop's thread. */
void freeze_serve(struct stream *stream);
/*
 * {frozen, system}: freezes the data disk or the system disk until further notice, as before the VM
 * is powered off, or thaws it. A disk that is already so is no failure.
 */
call_function freeze_set;
/* Thaws the data disk, which an agent that crashed may have left frozen. */
void freeze_recover(void);
