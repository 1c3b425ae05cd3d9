/* The data disk, which holds the engine's storage and the home folder. */
#pragma once

#include "guest/call_function.h"

#define DISK_FOLDER "/var/lib/yard"

/* {bytes}: mounts it, and grows it to that size. Gives {ready, containers}. */
call_function disk_open;
/* {bytes}: the same for a disk that is mounted. */
call_function disk_grow;
/* Unmounts it and forgets all of it, so that another can take its place. */
call_function disk_close;
/* {frozen, system}: leaves a file system clean and unchanging, or lets it go on. */
call_function disk_freeze;
/* Writes out what the data disk still lacks. Blocks. */
void disk_flush(void);
