/* How much of what a run changed in the project is kept. */
#pragma once

#include "common/units.h"

#define RUN_CHANGES_BYTE_LIMIT (256 * MIB)

enum {
    RUN_CHANGES_PATH_LIMIT = 50000,
    RUN_CHANGES_DEPTH_LIMIT = 100
};
