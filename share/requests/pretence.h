/*
 * Answers the calls with which the agent repeats a change of the host's, as if that change were
 * still to come. Nothing here writes to the disk. See common/protocol/replay.h.
 */
#pragma once

#include "share/changes/queue.h"
#include "share/requests/fuse.h"

void pretence_fill(struct fuse_lowlevel_ops *operations);
/* The change that the next request is part of. */
void pretence_follow(const struct change *change);
