/* What the client asks of the Dockerfile frontend, sorted out. Nothing here touches a file. */
#pragma once

#include "common/buffer.h"
#include "common/text_list.h"

#define AUTO_OPTIONS __attribute__((cleanup(options_free)))

/* The texts are borrowed from the attributes. The objects map texts to texts. */
struct options {
    const char *filename, *target;
    const char *remote_context; /* a URL; NULL if the context is a folder of the client's */
    bool local_dockerfile;      /* even though the context is remote */
    bool pull, imports_cache;
    json_t *arguments, *contexts;
    json_t *sessions; /* by the client's name for a folder, if not the build's own session */
    struct text_list uncached_stages;
    struct text_list flags;         /* for podman build */
    struct buffer last_instruction; /* which those flags need at the end of the target's stage */
};

/* Refuses, with the reason, whatever podman cannot do. */
int options_read(json_t *attributes, struct options *options, struct error *error);
void options_free(struct options *options);
