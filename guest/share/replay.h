/* Repeats the host's changes, so that watchers hear of them. See common/protocol/replay.h. */
#pragma once

/*
 * Blocks until the stream ends, and changes the calling thread's group. `top` is a mount of the
 * server's whole file system, with no other mount in it.
 */
void replay_run(int stream, int top, const char *project);
