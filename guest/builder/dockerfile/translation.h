/*
 * Turns a Dockerfile for BuildKit into one that podman builds with the same result, and finds out
 * what the build needs from the client. Nothing here touches a file.
 */
#pragma once

#include "guest/builder/dockerfile/dockerfile.h"

#define AUTO_TRANSLATION __attribute__((cleanup(translation_free)))

/* Among the contexts, this is the name of the main one. */
#define TRANSLATION_MAIN_CONTEXT ""

/* A zeroed struct is a build without options. The objects map texts to texts. */
struct translation_input {
    json_t *arguments;
    json_t *contexts;
    const char *target;
    const char *last_instruction;     /* to add to the target's stage */
    const struct text_list *uncached; /* stages whose commands must run again */
    const char *context_digest;       /* changes when a file of any context does */
};

struct translation {
    struct buffer text;
    json_t *written; /* the instruction as the user wrote it, by its translation */
    struct text_list stages, images, ssh_agents;
    json_t *paths;   /* by context: the patterns of what is read from it, or true for all of it */
    json_t *secrets; /* by podman's ID: {id}, or {id, variable, required} for a script */
};

int translation_make(const struct dockerfile *dockerfile, const struct translation_input *input,
                     struct translation *translation, struct error *error);
void translation_free(struct translation *translation);
