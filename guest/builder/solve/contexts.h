/* Brings a build's Dockerfile and contexts into its workspace. Everything here blocks. */
#pragma once

#include "guest/builder/solve/job.h"
#include "guest/builder/solve/options.h"

#define AUTO_CONTEXTS __attribute__((cleanup(contexts_free)))

/* Set the first three, and leave the rest zeroed. */
struct contexts {
    const struct job *job;
    const struct options *options;
    const json_t *inputs; /* the images of other bake targets, by name */

    char *main; /* the folder */
    struct buffer dockerfile;
    char *own_ignore_file;   /* the text of DOCKERFILE.dockerignore, if there is one */
    struct text_list flags;  /* podman's, for the further contexts */
    struct text_list images; /* among those */
    struct digest_text digest;
};

int contexts_fetch_dockerfile(struct contexts *contexts, struct error *error);
/* `paths` says what is read of each, as in a translation. NULL fetches all that is not ignored. */
int contexts_fetch(struct contexts *contexts, const json_t *paths, struct error *error);
void contexts_free(struct contexts *contexts);
