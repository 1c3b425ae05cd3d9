/* Finds out whether podman keeps its images, containers and volumes on the data disk. */
#pragma once

#include "guest/call_function.h"

/*
 * {folders}: looks at the running service from outside, and fails if its database or one of the
 * folders is on another disk. Gives {proven}. Without `folders`, which podman is slow to name, that
 * is true only if it has the usual settings and the usual database.
 */
call_function storage_check;
