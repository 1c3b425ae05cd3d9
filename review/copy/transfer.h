/* Copies a list of files on several threads, with their modes and times. It blocks. */
#pragma once

#include "review/baseline/pack.h"

struct transfer {
    int from, to;      /* the folders that the paths are in; those on the way exist in both */
    struct pack *pack; /* if it is not NULL, each entry is recorded */
};

/* A file that has vanished becomes MANIFEST_GONE. Git folders are passed over. */
int transfer_files(const struct transfer *transfer, struct manifest *files, struct error *error);
