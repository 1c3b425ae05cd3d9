/*
 * A `podman build` that is stopped leaves its working containers, which no Docker client can see
 * and which keep their images from being removed. A step may even still run in one.
 */
#pragma once

/* Removes those whose build had `mark` among its arguments. Blocks, and only logs a failure. */
void leftovers_remove(const char *mark);
