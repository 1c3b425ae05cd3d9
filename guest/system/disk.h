/* The data disk, which holds the engine's storage and the home folder. */
#pragma once

#include "guest/call_function.h"

#define DISK_FOLDER "/var/lib/yard"
#define DISK_ENGINE_FOLDER DISK_FOLDER "/engine"

enum disk_place {
    DISK_HERE,
    DISK_ELSEWHERE,
    DISK_NOWHERE, /* there is no such file */
};

/* {bytes}: mounts it, and grows it to that size. Gives {ready, containers, repaired}. */
call_function disk_open;
/* {bytes}: the same for a disk that is mounted. */
call_function disk_grow;
/* Unmounts it and forgets all of it, so that another can take its place. */
call_function disk_close;
/* Writes out what the data disk still lacks. Blocks. */
void disk_flush(void);
/* Whether the file that a path leads to is on the data disk. */
enum disk_place disk_locate(const char *path);
/* A descriptor of DISK_FOLDER, or -1 unless the data disk is mounted there. */
int disk_open_folder(struct error *error);
