/*
 * Where the default guest image is published. An address is a folder, by URL or by path, that holds
 * an image for each architecture and their checksums. It is the user's variable, or else what the
 * package was made with. No project has a say. Every call blocks.
 */
#pragma once

#include "common/os/task.h"

#define PREBUILT_VARIABLE "YARD_IMAGE_ADDRESS"
#define AUTO_PREBUILT __attribute__((cleanup(prebuilt_free)))

struct prebuilt {
    char *location;  /* of this host's image; NULL if no address is in force */
    char *checksums; /* the location of the published list */
    char *digest;    /* "sha256:…", if the package holds it */
};

/* Fills a zeroed struct, and uses no network. */
int prebuilt_find(struct prebuilt *prebuilt, const struct task *task, struct error *error);
/* The package's digest, or else the published one. Gives NULL on failure. Caller frees. */
char *prebuilt_digest(const struct prebuilt *prebuilt, const struct task *task,
                      struct error *error);
void prebuilt_free(struct prebuilt *prebuilt);
