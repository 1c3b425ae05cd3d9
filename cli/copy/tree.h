/* A file or folder as a tar stream. Both calls block. */
#pragma once

#include "common/os/meter.h"

/* Writes `path` under the name `top`. Links are stored, not followed. `meter` may be NULL. */
int tree_pack(const char *path, const char *top, int fd, struct meter *meter, struct error *error);
/*
 * Unpacks a stream from a guest so that its one top entry becomes `target`. Nothing is written
 * elsewhere, or through a link; a link that leads out of the target is left out, with a notice.
 */
int tree_unpack(int fd, const char *target, struct error *error);
