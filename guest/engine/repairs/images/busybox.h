/* Every VM has localhost/busybox, which podman would take for the public image. */
#pragma once

#include <stdbool.h>

bool busybox_is_shadowed(const char *name);
