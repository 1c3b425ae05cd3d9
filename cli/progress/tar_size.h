#pragma once

#include <stdint.h>

/* About how long a tar stream of a file or folder is. What cannot be read is left out. Blocks. */
uint64_t tar_size(const char *path);
