/* Reads a run's record, and works out the digests of its files. It writes nothing. */
#pragma once

#include "common/json.h"

#define AUTO_RUN_CONTENTS __attribute__((cleanup(run_contents_free)))

struct run_contents {
    json_t *record;
    json_t *digests; /* of the files as they are now */
};

/* `path` is a tar file from `yard runs export`, or a run's folder. Blocks. */
int run_contents_read(const char *path, struct run_contents *contents, struct error *error);
void run_contents_free(struct run_contents *contents);
