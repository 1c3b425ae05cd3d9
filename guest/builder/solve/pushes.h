/*
 * After --push, buildx 0.13 asks the engine for the image's digest in the registry, and fails
 * without an answer. podman cannot look one up, but the builder has just been told it.
 * Safe on any thread.
 */
#pragma once

void pushes_note(const char *name, const char *digest);
/* The digest of a recent push, once, or NULL. The caller frees it. */
char *pushes_take(const char *name);
