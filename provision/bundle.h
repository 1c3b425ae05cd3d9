/* A guest image as one file: a tar archive, compressed with zstd. Every call blocks. */
#pragma once

#include "common/digest.h"
#include "common/json.h"
#include "common/os/task.h"

#define BUNDLE_RECORD "image.json"

enum {
    BUNDLE_VERSION = 1
};

/* The file appears whole or not at all. `digest` gets its SHA-256. */
int bundle_pack(const char *folder, const char *path, struct digest_text *digest,
                const struct task *task, struct error *error);
/* Into an empty folder. Takes an image for this host's architecture, and nothing else. */
int bundle_unpack(const char *path, const char *folder, const struct task *task,
                  struct error *error);
