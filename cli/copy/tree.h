/* A file or folder as a tar stream. Both calls block. */
#pragma once

#include "common/os/meter.h"

struct tree_source {
    const char *path;
    const char *top;      /* its name in the stream */
    const char *left_out; /* a path below it that is not packed; may be NULL */
};

/* Links are stored, not followed. `meter` may be NULL. */
int tree_pack(const struct tree_source *source, int fd, struct meter *meter, struct error *error);
/*
 * Unpacks a stream from a guest so that its one top entry becomes `target`. Nothing is written
 * elsewhere, or through a link; a link that leads out of the target is left out, with a notice.
 */
int tree_unpack(int fd, const char *target, struct error *error);
