/*
 * Unpacks what a run changed in the project, which comes from its guest as a tar stream.
 *
 * The member "removed" lists the paths that are gone or were replaced whole, each followed by a
 * NUL. Every other member is a file or a link that the run wrote. Each path begins with "./".
 * An empty stream means no change. model/run_limits.h has the limits.
 */
#pragma once

#include "common/error.h"

/*
 * Fills the empty folder `tree`, and writes a JSON array of all the paths to the file `list`.
 * Nothing is written elsewhere, or through a link. After a failure, `tree` may hold a part. Blocks.
 */
int run_changes_unpack(const char *archive, const char *tree, const char *list,
                       struct error *error);
